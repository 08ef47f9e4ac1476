"""How each engine is asked to run a job."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from workloads import JOBS, LINE_SORT, TABLES, Schema, Workload


@dataclass(frozen=True)
class Task:
    """One run of a job. `memory_mib` is None for ample memory, which is the engine's own default."""

    workload: Workload
    inputs: list[Path]
    output: Path
    temp_dir: Path
    threads: int
    memory_mib: int | None


@dataclass(frozen=True)
class Command:
    argv: list[str | Path]
    env: dict[str, str] = field(default_factory=dict)


class Engine(Protocol):
    name: str

    def command(self, task: Task) -> Command | None:
        """None when the engine does not take part in such a task."""


@dataclass
class Sluice:
    program: Path
    name: str = "Sluice"

    def command(self, task: Task) -> Command:
        flags: list[str | Path] = ["--quiet", "--threads", str(task.threads), "--temp-dir", task.temp_dir]
        if task.memory_mib:
            flags += ["--memory", f"{task.memory_mib}M"]
        return Command([self.program, task.workload.query.command, *flags, *task.inputs, task.output])


def sql_text(value: str | Path) -> str:
    return "'" + str(value).replace("'", "''") + "'"


@dataclass
class DuckDB:
    program: Path
    name: str = "DuckDB"

    def command(self, task: Task) -> Command:
        statements = [
            f"SET threads = {task.threads}",
            f"SET temp_directory = {sql_text(task.temp_dir)}",
            "SET preserve_insertion_order = false",  # an ORDER BY still holds
        ]
        if task.memory_mib:
            statements.append(f"SET memory_limit = '{task.memory_mib}MiB'")
        statements += [self.view(TABLES[t], path) for t, path in zip(task.workload.tables, task.inputs)]
        statements.append(f"COPY ({task.workload.query.sql}) TO {sql_text(task.output)} (FORMAT csv, HEADER false)")
        return Command([self.program, "-init", "/dev/null", "-bail", "-c", "; ".join(statements)])

    @staticmethod
    def view(schema: Schema, path: Path) -> str:
        files = sql_text(path / "*" if path.is_dir() else path)
        columns = ", ".join(f"'{name}': '{kind}'" for name, kind in schema.columns.items())
        return (
            f"CREATE VIEW {schema.name} AS FROM read_csv({files}, auto_detect = false, header = false, "
            f"delim = '{schema.delimiter}', columns = {{{columns}}})"
        )


@dataclass
class Polars:
    python: Path
    name: str = "Polars"

    def command(self, task: Task) -> Command | None:
        if task.memory_mib or task.workload not in JOBS:  # it has no memory limit to set
            return None
        script = Path(__file__).with_name("polars_jobs.py")
        return Command(
            [self.python, script, task.workload.name, *task.inputs, task.output],
            {"POLARS_MAX_THREADS": str(task.threads)},
        )


@dataclass
class GnuSort:
    program: Path
    name: str = "GNU sort"

    def command(self, task: Task) -> Command | None:
        if task.workload.query != LINE_SORT:
            return None
        memory = f"{task.memory_mib}M" if task.memory_mib else "50%"
        flags: list[str | Path] = [f"--parallel={task.threads}", "-S", memory, "-T", task.temp_dir]
        return Command([self.program, *flags, "-o", task.output, *task.inputs], {"LC_ALL": "C"})
