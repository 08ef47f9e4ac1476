#!/usr/bin/env bash
# usage: build-launcher.sh SPARK_HOME PREFIX
# Writes PREFIX/bin/sluice-submit and the driver that it submits, PREFIX/share/sluice/sluice-spark.jar.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
spark=$1
prefix=$2

if [[ ! -d $spark/jars ]]; then
  echo "There is no Spark in '$spark'. Set SPARK_HOME to the folder that holds its jars/ and bin/." >&2
  exit 1
fi
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
javac -J-XX:TieredStopAtLevel=1 --release 17 -proc:none -Xlint:all,-path,-classfile -cp "$spark/jars/*" \
  -d "$classes" "$here"/java/sluice/spark/*.java
mkdir -p "$prefix/bin" "$prefix/share/sluice"
jar --create --file "$prefix/share/sluice/sluice-spark.jar" -C "$classes" .
install -m 755 "$here/sluice-submit.sh" "$prefix/bin/sluice-submit"
