package sluice.spark;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.fs.viewfs.ViewFileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * The operations on names that include/sluice/storage/store.hpp asks of a store, in Hadoop's terms. HDFS renames a
 * folder in one step, and any other file system is taken for an object store, which is safe with either kind.
 */
final class HadoopFiles {
  /** Each is a copy, on an object store. */
  private static final int MOVES_AT_ONCE = 16;

  private final Manifest manifest;

  HadoopFiles(Manifest manifest) {
    this.manifest = manifest;
  }

  /** What tells a file from another that takes its name. One on HDFS keeps its id as it grows. */
  static String versionOf(FileStatus status) {
    if (status instanceof HdfsFileStatus hdfs) return Long.toString(hdfs.getFileId());
    try {
      // The interface EtagSource is newer than Spark 3's Hadoop.
      Object tag = status.getClass().getMethod("getEtag").invoke(status);
      if (tag != null) return tag.toString().replace("\"", "");
    } catch (ReflectiveOperationException untagged) {
      // Then the size and the time have to do.
    }
    return status.getLen() + " " + status.getModificationTime();
  }

  Message locate(String text) throws IOException {
    Path path = manifest.resolve(text);
    FileSystem fileSystem = manifest.fileSystem(path);
    URI url = (fileSystem instanceof ViewFileSystem ? behindMount(fileSystem, path) : fileSystem.makeQualified(path)).toUri();
    return new Message().text(url.getScheme() + "://" + Objects.toString(url.getAuthority(), "") + url.getPath())
        .flag(manifest.fileSystem(new Path(url)) instanceof DistributedFileSystem);
  }

  Message info(Path path) throws IOException {
    FileStatus status = find(path);
    return status == null ? new Message() : describe(status, new Message());
  }

  Message list(Path folder, String prefix) throws IOException {
    Message entries = new Message();
    try {
      for (FileStatus entry : manifest.fileSystem(folder).listStatus(folder)) {
        // A file lists as itself.
        boolean isEntry = entry.getPath().depth() > folder.depth();
        if (isEntry && entry.getPath().getName().startsWith(prefix)) describe(entry, entries.text(entry.getPath().getName()));
      }
    } catch (FileNotFoundException absent) {
      return new Message();
    }
    return entries;
  }

  Message listTree(Path folder) throws IOException {
    Message entries = new Message();
    String start = folder.toUri().getPath().replaceFirst("/?$", "/");
    try {
      for (RemoteIterator<LocatedFileStatus> files = manifest.fileSystem(folder).listFiles(folder, true); files.hasNext(); ) {
        FileStatus file = files.next();
        String path = file.getPath().toUri().getPath();
        if (path.startsWith(start)) describe(file, entries.text(path.substring(start.length())));
      }
    } catch (FileNotFoundException absent) {
      return new Message();
    }
    return entries;
  }

  /** On HDFS the parent has to exist, so an attempt that outlives its job cannot bring the staging folder back. */
  FSDataOutputStream create(Path path) throws IOException {
    FileSystem fileSystem = manifest.fileSystem(path);
    if (fileSystem instanceof DistributedFileSystem) return fileSystem.createFile(path).overwrite(true).build();
    return fileSystem.create(path, true);
  }

  void remove(Path path, boolean withAllUnder) throws IOException {
    FileSystem fileSystem = manifest.fileSystem(path);
    try {
      if (!fileSystem.delete(path, withAllUnder) && find(path) != null) throw new IOException("it is still there");
    } catch (IOException failure) {
      FileStatus status = withAllUnder ? null : find(path);
      if (status == null || !status.isDirectory() || fileSystem.listStatus(path).length == 0) throw failure;
    }
  }

  boolean makeFolder(Path path, boolean isPrivate) throws IOException {
    if (find(path) != null) return false;
    FsPermission permission = isPrivate ? new FsPermission((short) 0700) : FsPermission.getDirDefault();
    if (!manifest.fileSystem(path).mkdirs(path, permission)) throw new IOException("the folder could not be made");
    return true;
  }

  /** The plain rename would move a folder into one that is in the way. */
  @SuppressWarnings("deprecation")
  boolean rename(Path from, Path to) throws IOException {
    try {
      ((DistributedFileSystem) manifest.fileSystem(from)).rename(from, to, Options.Rename.NONE);
      return true;
    } catch (FileAlreadyExistsException taken) {
      return false;
    }
  }

  void copyPermissions(Path from, Path to) throws IOException {
    FileSystem fileSystem = manifest.fileSystem(from);
    FileStatus old = fileSystem.getFileStatus(from);
    FsPermission mode = old.getPermission();
    try {
      if (!old.getGroup().equals(fileSystem.getFileStatus(to).getGroup())) fileSystem.setOwner(to, null, old.getGroup());
    } catch (AccessControlException notAMember) {
      // The old group's rights must not pass to another.
      mode = new FsPermission(
          mode.getUserAction(), mode.getGroupAction().and(mode.getOtherAction()), mode.getOtherAction(), mode.getStickyBit());
    }
    try {
      fileSystem.setPermission(to, mode);
    } catch (AccessControlException notTheOwner) {
      // As on a disk, a job that completes another user's commit leaves the permissions alone.
    }
  }

  boolean isAStrangers(Path path) throws IOException {
    FileStatus file = find(path);
    if (file == null || file.getOwner().equals(UserGroupInformation.getCurrentUser().getShortUserName())) return false;
    FileStatus folder = manifest.fileSystem(path).getFileStatus(path.getParent());
    return folder.getPermission().getStickyBit() && !file.getOwner().equals(folder.getOwner());
  }

  /** S3A makes the write conditional from Hadoop 3.4.2 on. Others only look first, and the lock does the rest. */
  boolean putIfAbsent(Path path, byte[] contents) throws IOException {
    if (find(path) != null) return false;
    FSDataOutputStreamBuilder<?, ?> builder = manifest.fileSystem(path).createFile(path).overwrite(false).recursive();
    builder.opt("fs.option.create.conditional.overwrite", "true");
    try (FSDataOutputStream file = builder.build()) {
      file.write(contents);
    } catch (IOException failure) {
      if (find(path) == null) throw failure;
      return false;
    }
    return true;
  }

  void moveFiles(Fields pairs) throws IOException {
    List<Callable<Void>> moves = new ArrayList<>();
    while (!pairs.done()) {
      Path from = new Path(pairs.text());
      Path to = new Path(pairs.text());
      moves.add(() -> moveFile(from, to));
    }
    ExecutorService threads = Executors.newFixedThreadPool(MOVES_AT_ONCE);
    try {
      for (Future<Void> move : threads.invokeAll(moves)) move.get();
    } catch (ExecutionException failure) {
      throw failure.getCause() instanceof IOException cause ? cause : new IOException(failure.getCause());
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the job was stopped");
    } finally {
      threads.shutdown();
    }
  }

  private Void moveFile(Path from, Path to) throws IOException {
    FileSystem fileSystem = manifest.fileSystem(from);
    fileSystem.getFileStatus(from);  // What is there goes only if its successor is.
    if (!fileSystem.delete(to, false)) fileSystem.mkdirs(to.getParent());
    if (!fileSystem.rename(from, to)) throw new IOException("could not rename " + from + " to " + to);
    return null;
  }

  private FileStatus find(Path path) throws IOException {
    try {
      return manifest.fileSystem(path).getFileStatus(path);
    } catch (FileNotFoundException absent) {
      return null;
    } catch (AccessControlException denied) {
      // This is how HDFS says that a name above the path is a file's.
      if (String.valueOf(denied.getMessage()).contains("is not a directory")) return null;
      throw denied;
    }
  }

  private static Path behindMount(FileSystem view, Path path) throws IOException {
    try {
      return view.resolvePath(path);
    } catch (FileNotFoundException absent) {
      if (path.isRoot()) throw absent;
      return new Path(behindMount(view, path.getParent()) + "/" + path.getName());
    }
  }

  private static Message describe(FileStatus status, Message to) {
    long id = status instanceof HdfsFileStatus hdfs ? hdfs.getFileId() : 0;
    return to.flag(status.isDirectory()).number(status.getLen()).number(id)
        .number(status.getModificationTime() * 1_000_000).text(versionOf(status));
  }
}
