package sluice.spark;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * One output on its way to its path. Beside that path is a hidden staging folder, which holds every attempt's
 * files, then "new", made of the accepted ones, and during the exchange "old".
 */
final class StagedOutput {
  final String label;
  final Path target;

  private final boolean singleFile;
  private final String suffix;
  private final byte[] marker;
  private final boolean overwrite;
  private final FileSystem fileSystem;
  private final Path staging;
  private final Map<String, List<StagedFile>> folders = new TreeMap<>();
  private final Set<Long> numbers = new HashSet<>();
  private boolean sync;
  private boolean movedOld;
  private boolean published;

  /** Takes the fields of ADD_OUTPUT. */
  StagedOutput(Fields fields, Manifest manifest) {
    label = fields.text();
    singleFile = fields.flag();
    suffix = fields.text();
    marker = fields.bytes();
    overwrite = fields.flag();
    sync = fields.flag();
    fileSystem = JobFailure.attempt("write", label, () -> manifest.fileSystem(manifest.resolve(label)));
    target = fileSystem.makeQualified(manifest.resolve(label));
    if (target.isRoot()) throw new JobFailure("cannot write " + label + ": it is the root of its file system");
    staging = new Path(target.getParent(), ".sluice-" + UUID.randomUUID());
  }

  /** Refuses at once a path that the commit would refuse. */
  Manifest.Destination open() throws IOException {
    sync |= checkTarget();
    if (!fileSystem.mkdirs(staging)) throw new IOException("the folder " + staging + " could not be made");
    return new Manifest.Destination(label, staging.toString(), sync);
  }

  void accept(StagedFile file) {
    folders.computeIfAbsent(file.folder(), folder -> new ArrayList<>()).add(file);
    numbers.add(file.number());
  }

  /** Puts the coordinator's file first, since it is the header of any shares that tasks wrote. */
  void acceptFirst(StagedFile file) {
    folders.computeIfAbsent(file.folder(), folder -> new ArrayList<>()).add(0, file);
  }

  /** Whether it has the file of this fixed number or, for -1, any file. */
  boolean has(long number) {
    return numbers.contains(number);
  }

  /** All that is slow happens here, before any output is published. */
  void prepare() throws IOException {
    if (singleFile) {
      joinFiles(folders.get(""));
      return;
    }
    for (Map.Entry<String, List<StagedFile>> folder : folders.entrySet()) {
      nameParts(folder.getKey().isEmpty() ? fresh() : new Path(fresh(), folder.getKey()), folder.getValue());
    }
    FSDataOutputStream success = fileSystem.create(new Path(fresh(), Listing.SUCCESS), false);
    success.write(marker);
    FileService.finish(success, sync);
  }

  void publish() throws IOException {
    if (checkTarget()) {
      rename(target, old());
      movedOld = true;
    }
    rename(fresh(), target);
    published = true;
  }

  /** Undoes {@code publish}. Returns a note for the user if it could not. */
  String withdraw() {
    try {
      if (published) rename(target, fresh());
      published = false;
      if (movedOld) rename(old(), target);
      movedOld = false;
      return "";
    } catch (IOException error) {
      return movedOld ? "; the old " + label + " is in " + old() : "; the new " + label + " stays";
    }
  }

  /** Removes the staging folder, unless it holds an old output that still counts. */
  void cleanUp(boolean committed) throws IOException {
    if (committed || !movedOld) fileSystem.delete(staging, true);
  }

  private Path fresh() {
    return new Path(staging, "new");
  }

  private Path old() {
    return new Path(staging, "old");
  }

  private void nameParts(Path folder, List<StagedFile> files) throws IOException {
    files.sort(Comparator.comparingLong(StagedFile::number).thenComparingLong(StagedFile::lane)
        .thenComparingLong(StagedFile::task));
    fileSystem.mkdirs(folder);
    String format = "part-r-%0" + Math.max(5, Integer.toString(files.size() - 1).length()) + "d";
    for (int index = 0; index < files.size(); ++index) {
      StagedFile file = files.get(index);
      String name = String.format(Locale.ROOT, format, file.number() < 0 ? index : file.number()) + suffix;
      rename(new Path(staging, file.name()), new Path(folder, name));
    }
  }

  /** A sink's single file comes from one task. A file of rejects has a share from each, in order. */
  private void joinFiles(List<StagedFile> files) throws IOException {
    if (files.size() == 1) {
      rename(new Path(staging, files.get(0).name()), fresh());
      return;
    }
    FSDataOutputStream whole = fileSystem.create(fresh(), false);
    for (StagedFile file : files) {
      try (InputStream share = fileSystem.open(new Path(staging, file.name()))) {
        share.transferTo(whole);
      }
    }
    FileService.finish(whole, sync);
  }

  private void rename(Path from, Path to) throws IOException {
    if (!fileSystem.rename(from, to)) throw new IOException("could not rename " + from + " to " + to);
  }

  /** Returns whether there is an old output to replace. Fails if the path holds what must not be replaced. */
  private boolean checkTarget() throws IOException {
    FileStatus old = Listing.find(fileSystem, target);
    if (old == null) return false;
    if (singleFile && old.isDirectory()) {
      throw new JobFailure("cannot write " + label + " as a single file: it is a folder");
    }
    if (!singleFile && !old.isDirectory()) {
      throw new JobFailure("the output " + label + " already exists, and is not a folder; choose another path, "
          + "or write with .single_file()");
    }
    if (!singleFile) checkOldFolder();
    if (!overwrite) throw new JobFailure("the output " + label + " already exists; to replace it, use --overwrite");
    return true;
  }

  private void checkOldFolder() throws IOException {
    FileStatus[] entries = fileSystem.listStatus(target);
    if (entries.length != 0 && Listing.find(fileSystem, new Path(target, Listing.SUCCESS)) == null) {
      throw new JobFailure(
          label + " already exists, and is not a job's output: it has no _SUCCESS; choose another path");
    }
    for (FileStatus entry : entries) {
      String name = entry.getPath().getName();
      if (!Listing.isHidden(name) && !name.startsWith("part-") && !name.contains("=")) {
        throw new JobFailure(
            label + " already exists, and holds \"" + name + "\", which is not a job's output; choose another path");
      }
    }
  }
}
