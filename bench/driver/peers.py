"""Finds the engines that Sluice is compared with, and installs those that are missing."""

import json
import os
import subprocess
from pathlib import Path

from engines import DuckDB, Engine, GnuSort, Polars

PREFIX = Path(os.environ.get("SLUICE_CACHE") or Path.home() / ".cache/sluice") / "peers"
INSTALLER = Path(__file__).resolve().parents[2] / "scripts/install-conda"
NAMES = ("duckdb", "polars", "sort")


def install(package: str) -> str | None:
    """The version of a conda-forge package, installed if need be. None, after saying why, if it cannot be."""
    subprocess.run([INSTALLER, PREFIX.name, package], check=False)
    for record in (PREFIX / "conda-meta").glob(f"{package}-[0-9]*.json"):
        return str(json.loads(record.read_text())["version"])
    print(f"Skipping {package}: it could not be installed.")
    return None


def find(name: str) -> tuple[Engine, str] | None:
    """The peer and its version."""
    if name == "duckdb":
        version = install("duckdb-cli")
        return (DuckDB(PREFIX / "bin/duckdb"), version) if version else None
    if name == "polars":
        version = install("polars")
        return (Polars(PREFIX / "bin/python"), version) if version else None
    banner = subprocess.run(["sort", "--version"], capture_output=True, text=True, check=False).stdout
    if "GNU coreutils" not in banner:
        print("Skipping sort: the one on PATH is not GNU's.")
        return None
    return GnuSort(Path("sort")), banner.splitlines()[0].split()[-1]
