"""The generated inputs, and digests of outputs."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from workloads import Workload

SEED = 1


@dataclass(frozen=True)
class Digest:
    """What tools/digest.cpp prints."""

    rows: int
    any_order: int
    key_order: int
    exact: int

    def difference(self, expected: "Digest") -> str | None:
        """How this output is wrong, if it is. Ties may come in any order."""
        if self.rows != expected.rows:
            return f"{self.rows} rows instead of {expected.rows}"
        if self.any_order != expected.any_order:
            return "different rows"
        if self.key_order != expected.key_order:
            return "rows out of order"
        return None


def data_files(path: Path) -> list[Path]:
    """The file itself, or a directory's data files in name order."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("[!_.]*") if file.is_file())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def warm(path: Path) -> None:
    """Brings an input into the page cache."""
    buffer = bytearray(1 << 20)
    for name in data_files(path):
        with name.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


@dataclass(frozen=True)
class Data:
    root: Path
    tools: Path

    def folder(self, scale: float) -> Path:
        return self.root / f"scale-{scale:g}"

    def table(self, name: str, scale: float) -> Path:
        """The table's path. It is generated on first use, and kept."""
        path = self.folder(scale) / name
        if not path.exists():
            print(f"Generating {path}")
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            remove(partial)
            subprocess.run([self.tools / "generate", name, str(scale), str(SEED), partial], check=True)
            partial.rename(path)
            os.sync()  # or its write-back would slow the first timed runs
        return path

    def digest(self, workload: Workload, output: Path) -> Digest:
        keys = " ".join(map(str, workload.query.sorted_by))
        printed = subprocess.check_output([self.tools / "digest", keys, *data_files(output)], text=True)
        return Digest(*map(int, printed.split()))
