"""Times join_sort on a loopback Spark cluster, by sluice-submit and in Spark's DataFrame API, from submit to exit."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path += [str(ROOT / "bench/driver"), str(ROOT / "tests/spark")]

import loopback
from data import Data, remove, warm
from workloads import JOIN_SORT, Workload

WORKLOAD = Workload("join_sort", JOIN_SORT, ("emp", "dept"))
HEAP = "2g"


def build_peer(spark: str, folder: Path) -> Path:
    classes, jar = folder / "classes", folder / "join-sort.jar"
    subprocess.run(["javac", "-proc:none", "-cp", f"{spark}/jars/*", "-d", classes, HERE / "JoinSort.java"],
                   check=True)
    subprocess.run(["jar", "--create", "--file", jar, "-C", classes, "."], check=True)
    return jar


def seconds_for(command: list[str | Path], cluster: loopback.Cluster) -> float:
    os.sync()
    started = time.monotonic()
    result = subprocess.run(command, env=cluster.environment, capture_output=True, encoding="utf-8", check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="1 is about 1 GB")
    parser.add_argument("--runs", type=int, default=3, help="of each side, taken in turn")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/release/bench", help="the built benchmarks")
    parser.add_argument("--data", type=Path, default=ROOT / "build/bench-data", help="where inputs are kept")
    options = parser.parse_args()
    spark = os.environ["SPARK_HOME"]
    data = Data(options.data.resolve(), options.bin.resolve())
    tables = [data.table(name, options.scale) for name in ("emp", "dept")]

    with tempfile.TemporaryDirectory(dir=data.root) as name:
        folder, output = Path(name), Path(name) / "out"
        commands: dict[str, list[str | Path]] = {
            "Sluice": [ROOT / "build/bin/sluice-submit", data.tools / "jobs", "join_sort"],
            "DataFrame": [f"{spark}/bin/spark-submit", "--class", "JoinSort", build_peer(spark, folder)],
        }
        times: dict[str, list[float]] = {side: [] for side in commands}
        digests = []
        with loopback.start(folder, data.root, {"spark.executor.memory": HEAP}, HEAP) as cluster:
            for side in list(commands) * options.runs:
                for table in tables:
                    warm(table)
                times[side].append(seconds_for(commands[side] + [*map(cluster.url, [*tables, output])], cluster))
                print(f"{side:10} {times[side][-1]:6.1f} s", flush=True)
                digests.append(data.digest(WORKLOAD, output))
                if difference := digests[-1].difference(digests[0]):
                    sys.exit(f"{side} disagrees with the first run: {difference}")
                remove(output)

    ours, theirs = (statistics.median(each) for each in times.values())
    print(f"The same {digests[0].rows:,} rows. Sluice takes {ours / theirs:.2f} of the DataFrame API's time.")


if __name__ == "__main__":
    main()
