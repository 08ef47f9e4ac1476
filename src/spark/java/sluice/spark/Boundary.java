package sluice.spark;

import java.io.Serializable;
import java.util.Arrays;

/** Where one task's range of keys ends and the next begins, as in pieces.hpp. */
record Boundary(byte[] key, long lane, long task) implements Serializable {
  /** Whether it comes after the key in {@code bytes[from, to)}, written by that lane and task. */
  boolean follows(byte[] bytes, int from, int to, long keyLane, long keyTask) {
    int order = Arrays.compareUnsigned(bytes, from, to, key, 0, key.length);
    return order != 0 ? order < 0 : keyLane != lane ? keyLane < lane : keyTask < task;
  }
}
