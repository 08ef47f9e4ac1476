"""Checks that each header compiles alone, or that each cpp block of the README and the docs does."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"


@dataclass(frozen=True)
class Unit:
    name: str
    source: str

    def needs_parquet(self) -> bool:
        return re.search(r"#include <.*parquet", self.source) is not None


def headers() -> Iterator[Unit]:
    for path in sorted(INCLUDE.rglob("*.hpp")):
        name = str(path.relative_to(INCLUDE))
        yield Unit(name, f"#include <{name}>\n")


def docs() -> Iterator[Unit]:
    for path in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]:
        text = path.read_text("utf-8")
        for block in re.finditer(r"^ *```cpp\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
            page, line = path.relative_to(ROOT), text.count("\n", 0, block.start(1)) + 1
            yield Unit(f"{page}:{line}", f'#line {line} "{page}"\n{block[1]}')


# A block of the docs is compiled against the compiled engine, which is quicker, and may leave a result unused.
KINDS = {
    "headers": (headers, ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]),
    "docs": (docs, ["-DSLUICE_COMPILED", "-Wall", "-Wno-unused", "-Werror"]),
}


def compiles(unit: Unit, command: list[str]) -> bool:
    result = subprocess.run(command, input=unit.source, capture_output=True, encoding="utf-8", check=False)
    if result.returncode != 0:
        print(f"{unit.name} does not compile:\n{result.stderr}")
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--parquet", action="store_true", help="take the units that need Parquet, not the others")
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--include", nargs="*", type=Path, default=[], help="the dependencies' headers")
    parser.add_argument("--built-in", nargs="*", type=Path, default=[], help="the compiler's own include path")
    options = parser.parse_args()

    find_units, flags = KINDS[options.kind]
    units = [unit for unit in find_units() if unit.needs_parquet() == options.parquet]
    # Naming a built-in directory again would reorder the path and break #include_next.
    system = [f"-isystem{path}" for path in options.include if path not in [INCLUDE, *options.built_in]]
    command = [options.compiler, "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", *system, *flags, "-xc++", "-"]
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0)))) as pool:
        passed = sum(pool.map(lambda unit: compiles(unit, command), units))
    print(f"{passed} passed, {len(units) - passed} failed")
    return 0 if passed == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
