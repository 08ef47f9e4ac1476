package sluice.spark;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Set;

/**
 * One task's pieces for some shuffles. Spark may have lost them and run the task again, so at their end it
 * checks that they are those of the attempt that the driver accepted.
 */
final class StoredPieces implements Iterator<byte[]> {
  private final Iterator<Object> output;
  private final Set<Long> shuffles;
  private final long digest;
  private final String stage;
  private byte[] next;

  StoredPieces(Iterator<Object> output, Set<Long> shuffles, long digest, String stage) {
    this.output = output;
    this.shuffles = shuffles;
    this.digest = digest;
    this.stage = stage;
  }

  @Override
  public boolean hasNext() {
    while (next == null && output.hasNext()) {
      Object item = output.next();
      if (item instanceof byte[] piece) {
        if (shuffles.contains(new Piece(piece).shuffle())) next = piece;
      } else if (((TaskResult) item).digest() != digest) {
        throw new JobFailure("a task of \"" + stage + "\" was lost, and gave other rows when it ran again; on a "
            + "cluster a job's functions must give the same results each time, and its inputs must not change");
      }
    }
    return next != null;
  }

  @Override
  public byte[] next() {
    if (!hasNext()) throw new NoSuchElementException();
    byte[] piece = next;
    next = null;
    return piece;
  }
}
