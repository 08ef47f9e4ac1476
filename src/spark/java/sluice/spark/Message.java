package sluice.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/** Fields being written. */
final class Message {
  private final ByteArrayOutputStream fields = new ByteArrayOutputStream();

  Message number(long value) {
    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) fields.write((int) (value >>> shift));
    return this;
  }

  Message flag(boolean value) {
    return number(value ? 1 : 0);
  }

  Message bytes(byte[] value) {
    number(value.length).fields.writeBytes(value);
    return this;
  }

  Message text(String value) {
    return bytes(value.getBytes(UTF_8));
  }

  byte[] toBytes() {
    return fields.toByteArray();
  }
}
