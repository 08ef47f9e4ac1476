"""Runs jobs on engines in turn, and checks what they wrote."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

from data import Data, data_files, remove, warm
from digest import Digest
from engines import Command, DuckDB, Engine, Task
from measure import Failed, Sample, measure
from workloads import Workload

# What a Sluice job may use beyond its budget.
ALLOWANCE_MIB = 32


@dataclass(frozen=True)
class Trial:
    """A job on one engine with one set of settings."""

    engine: Engine
    workload: Workload
    scale: float
    threads: int
    memory_mib: int | None

    def __str__(self) -> str:
        return (
            f"{self.workload.name}, {self.engine.name}, scale {self.scale:g}, "
            f"threads {self.threads}, {memory_label(self.memory_mib)}"
        )


@dataclass
class Outcome:
    trial: Trial
    samples: list[Sample] = field(default_factory=list)
    digest: Digest | None = None
    checked: bool = False
    error: str | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(sample.seconds for sample in self.samples)

    @property
    def cpu_seconds(self) -> float:
        return statistics.median(sample.cpu_seconds for sample in self.samples)

    @property
    def peak_mib(self) -> float:
        return max(sample.peak_mib for sample in self.samples)


def memory_label(memory_mib: int | None) -> str:
    return f"{memory_mib} MiB" if memory_mib else "ample"


@dataclass
class Runner:
    data: Data
    scratch: Path
    reference: DuckDB | None
    outcomes: list[Outcome] = field(default_factory=list)

    def compare(self, trials: Sequence[Trial], runs: int) -> list[Outcome]:
        """Runs the trials in turn, `runs` times over, leaving out those that their engine declines."""
        outcomes = [Outcome(trial) for trial in trials if trial.engine.command(self.task(trial))]
        for _ in range(runs):
            for outcome in outcomes:
                if not outcome.error:
                    self.run(outcome)
        for outcome in outcomes:
            if not outcome.error:
                self.check(outcome, outcomes)
            print(f"  {outcome.trial}: {outcome.error or f'{outcome.seconds:.3f} s, {outcome.peak_mib:.0f} MiB'}")
        self.outcomes += outcomes
        return outcomes

    def task(self, trial: Trial) -> Task:
        inputs = [self.data.table(name, trial.scale) for name in trial.workload.tables]
        output, temp_dir = self.scratch / "out", self.scratch / "spill"
        return Task(trial.workload, inputs, output, temp_dir, trial.threads, trial.memory_mib)

    def run(self, outcome: Outcome) -> None:
        """Adds one sample. Neither warming the inputs nor deleting the output is timed."""
        task = self.task(outcome.trial)
        command = outcome.trial.engine.command(task)
        assert command
        task.temp_dir.mkdir(parents=True)
        for path in task.inputs:
            warm(path)
        try:
            outcome.samples.append(measure(command))
            outcome.digest = outcome.digest or self.data.digest(task.workload, task.output)
        except Failed as failure:
            outcome.error = f"failed: {failure}"
        finally:
            remove(task.output)
            remove(task.temp_dir)

    def input_bytes(self, trial: Trial) -> int:
        return sum(file.stat().st_size for path in self.task(trial).inputs for file in data_files(path))

    def time_plain_copy(self, trial: Trial) -> float:
        """The seconds that it takes to copy the first input to a temporary file, and that to the output."""
        task = self.task(trial)
        warm(task.inputs[0])
        script = 'dd bs=1M status=none <"$1" >"$2" && dd bs=1M status=none <"$2" >"$3"'
        try:
            return measure(Command(["sh", "-c", script, "sh", task.inputs[0], task.temp_dir, task.output])).seconds
        finally:
            remove(task.output)
            remove(task.temp_dir)

    def check(self, outcome: Outcome, others: Sequence[Outcome]) -> None:
        expected = self.expected(outcome.trial, others)
        if expected and outcome.digest:
            outcome.checked = True
            if difference := outcome.digest.difference(expected):
                outcome.error = f"wrong: {difference}"

    def expected(self, trial: Trial, others: Sequence[Outcome]) -> Digest | None:
        """The digest of DuckDB's result. It is kept beside the data, for as long as query and data stand."""
        inputs = [file for path in self.task(trial).inputs for file in data_files(path)]
        stamp = f"{trial.workload.query} {max(file.stat().st_mtime_ns for file in inputs)}"
        kept = self.data.folder(trial.scale) / f"{trial.workload.program}.{trial.workload.name}.expected.json"
        if kept.exists() and (digest := json.loads(kept.read_text()).get(stamp)):
            return Digest(*digest)
        if not self.reference:
            return None
        wanted = Trial(self.reference, trial.workload, trial.scale, trial.threads, None)
        source = next((other for other in others if other.trial == wanted), Outcome(wanted))
        if not source.samples:
            self.run(source)
        if source.digest:
            kept.write_text(json.dumps({stamp: astuple(source.digest)}))
        return source.digest
