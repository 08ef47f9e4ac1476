package sluice.spark;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import scala.Tuple2;

/** Some blocks of a sorted run, laid out as pieces.hpp says. Only the keys around each block are read. */
final class Piece {
  private static final int HEADER = 4 * Long.BYTES;
  private static final int BLOCK_HEADER = 3 * Integer.BYTES;

  private final byte[] bytes;
  private final ByteBuffer numbers;

  Piece(byte[] bytes) {
    this.bytes = bytes;
    numbers = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  long shuffle() {
    return numbers.getLong(0);
  }

  /** A piece for each task whose range it touches. A block that straddles a boundary goes to both sides. */
  List<Tuple2<Integer, byte[]>> divide(Boundary[] boundaries) {
    List<Tuple2<Integer, byte[]>> shares = new ArrayList<>();
    int task = -1;
    int start = HEADER;
    int end = HEADER;
    while (end < bytes.length) {
      int block = end;
      int firstKey = block + BLOCK_HEADER + numbers.getInt(block);
      int lastKey = keyEnd(firstKey);
      end = keyEnd(lastKey);
      if (task >= 0 && isBefore(lastKey, boundaries, task)) continue;
      int firstTask = taskOf(firstKey, boundaries);
      if (firstTask != task) {
        if (task >= 0) shares.add(share(task, start, block));
        task = firstTask;
        start = block;
      }
      for (int lastTask = taskOf(lastKey, boundaries); task < lastTask; ++task, start = block) {
        shares.add(share(task, start, end));
      }
    }
    shares.add(share(task, start, end));
    return shares;
  }

  private int keyEnd(int key) {
    return key + 1 + Byte.toUnsignedInt(bytes[key]);
  }

  /** Whether the key is before the end of the task's range. */
  private boolean isBefore(int key, Boundary[] boundaries, int task) {
    return task == boundaries.length || boundaries[task].follows(
        bytes, key + 1, keyEnd(key), numbers.getLong(Long.BYTES), numbers.getLong(2 * Long.BYTES));
  }

  private int taskOf(int key, Boundary[] boundaries) {
    int low = 0;
    for (int high = boundaries.length; low < high; ) {
      int middle = (low + high) >>> 1;
      if (isBefore(key, boundaries, middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private Tuple2<Integer, byte[]> share(int task, int from, int to) {
    if (from == HEADER && to == bytes.length) return new Tuple2<>(task, bytes);
    byte[] share = new byte[HEADER + to - from];
    System.arraycopy(bytes, 0, share, 0, HEADER);
    System.arraycopy(bytes, from, share, HEADER, to - from);
    return new Tuple2<>(task, share);
  }
}
