"""Runs examples as cases.txt says, and compares what they write with expected/."""

import argparse
import difflib
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Case:
    name: str
    compare: str
    where: str
    program: str
    arguments: list[str]

    def arguments_for(self, examples: str, output: str) -> list[str]:
        """The arguments, given the path or URL of the folder that holds data/, and that of the output."""
        places = {word: f"{examples}/{word}" for word in self.arguments if word.startswith("data/")}
        places["OUT"] = output
        return [places.get(word, word) for word in self.arguments]

    def differences(self, output: Path) -> list[str]:
        """A diff from the expected lines to those in an output folder; empty when they agree."""
        expected = (HERE / "expected" / f"{self.name}.txt").read_bytes().decode().splitlines(keepends=True)
        actual: list[str] = []
        for part in sorted(output.rglob("part-*")):
            if self.compare == "files":
                actual.append(f"==> {part.relative_to(output)}\n")
            actual += part.read_bytes().decode().splitlines(keepends=True)
        if self.compare == "rows":
            expected.sort()
            actual.sort()
        return list(difflib.unified_diff(expected, actual, "expected", "actual"))


def read_cases() -> list[Case]:
    rows = [line.split() for line in (HERE / "cases.txt").read_text("utf-8").splitlines()]
    return [Case(row[0], row[1], row[2], row[3], row[4:]) for row in rows if row and not row[0].startswith("#")]


def passes(case: Case, programs: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "out"
        command = [str(programs / case.program), *case.arguments_for(str(HERE), str(output))]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if result.returncode != 0:
            problem = f"exit status {result.returncode}\n{result.stderr}"
        elif not (output / "_SUCCESS").exists():
            problem = "no _SUCCESS file"
        else:
            problem = "".join(case.differences(output))
    print(f"{case.name}: {problem or 'ok'}")
    return not problem


def main() -> int:
    cases = {case.name: case for case in read_cases()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built examples")
    parser.add_argument("--case", choices=cases, help="run only this one")
    options = parser.parse_args()
    chosen = [cases[options.case]] if options.case else cases.values()
    results = [passes(case, options.programs.resolve()) for case in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
