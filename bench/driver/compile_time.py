"""How long the headline program takes to compile, beside a minimal Asio program."""

import os
import shlex
import statistics
from pathlib import Path

from engines import Command
from measure import measure
from report import Section
from suites import Bench

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS: dict[str, list[Path | str]] = {
    "Minimal Asio program": [ROOT / "bench/minimal_asio.cpp"],
    "Headline program, header-only": [ROOT / "dsl-examples/headline.cpp"],
    "Headline program, for `sluice::compiled`": [ROOT / "dsl-examples/headline.cpp", "-DSLUICE_COMPILED"],
}


def compile_time(bench: Bench) -> Section:
    """Compiling the headline program, with $CXX and $CPPFLAGS."""
    compiler = shlex.split(os.environ.get("CXX", "g++")) + shlex.split(os.environ.get("CPPFLAGS", ""))
    flags = ["-std=c++20", "-O2", "-pthread", f"-I{ROOT / 'include'}", "-c", "-o", str(bench.runner.scratch / "a.o")]
    times: dict[str, list[float]] = {name: [] for name in PROGRAMS}
    for _ in range(bench.runs):
        for name, arguments in PROGRAMS.items():
            command = Command([*compiler, *flags, *map(str, arguments)], {"CCACHE_DISABLE": "1"})
            times[name].append(measure(command).seconds)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    baseline = next(iter(medians.values()))
    rows = [[name, f"{seconds:.1f} s", f"{seconds / baseline:.2f}"] for name, seconds in medians.items()]
    return Section(f"Compile time, `{compiler[0]} -O2 -c`", ["Program", "Time", "Ratio"], rows)
