"""The suites that stand in for what this machine lacks: many cores, and a distant store."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import replace

from decision_support import ON_PARQUET
from engines import Sluice
from report import Section, seconds_cell
from runner import Outcome, Trial
from schedule import blocked_seconds, projected_seconds, traced_seconds
from suites import AMPLE, Bench
from workloads import JOBS, TOP_N, Workload

CORES = (16, 64)


def project(bench: Bench, section: Section, trial: Trial) -> list[float]:
    """Adds the job's row, and returns its speed-up on each number of cores. There is none if it failed."""
    assert isinstance(trial.engine, Sluice)
    stats = bench.runner.scratch / "stats.json"
    traced = replace(trial, engine=replace(trial.engine, flags=("--stats", stats)))
    alone = Outcome(replace(traced, threads=1))
    speedups: list[float] = []
    cells: list[str] = []
    for outcome in (alone, *(Outcome(replace(traced, threads=count)) for count in CORES)):
        bench.runner.run(outcome)
        if outcome.digest and alone.digest and (difference := outcome.digest.difference(alone.digest)):
            outcome.error = f"other rows than on one thread: {difference}"
        if outcome.error:
            section.faults.append(f"{outcome.trial}: {outcome.error}")
            return []
        print(f"  {outcome.trial}: {outcome.cpu_seconds:.3f} s of processor time")
        if outcome is alone:
            continue
        count, one_core = outcome.trial.threads, alone.cpu_seconds
        report = json.loads(stats.read_text("utf-8"))
        runs = [run["stages"] for run in (*report["earlier_runs"], report)]
        speedups.append(one_core / projected_seconds(runs, outcome.cpu_seconds, count))
        if count == CORES[0]:
            blocked = blocked_seconds(runs[-1]) / traced_seconds(runs[-1])
            cells = [f"{outcome.cpu_seconds / one_core - 1:+.0%}", f"{blocked:.0%}"]
    section.rows.append([trial.workload.name, f"{alone.cpu_seconds:.2f} s", *(f"{each:.1f}" for each in speedups), *cells])
    return speedups


def project_all(bench: Bench, title: str, workloads: Sequence[Workload], spelling: str | None = None) -> Section:
    columns = [*(f"On {count}" for count in CORES), f"Processor time on {CORES[0]}", f"Asleep on {CORES[0]}"]
    section = Section(f"{title}, at scale {bench.scale * 10:g}: a projection", ["Job", "One core", *columns])
    larger = replace(bench, scale=bench.scale * 10)
    rows = [project(larger, section, larger.ours(workload, AMPLE, spelling)) for workload in bench.chosen(workloads)]
    for count, speedups in zip(CORES, zip(*filter(None, rows))):
        section.notes.append(
            f"On {count} cores, the speed-up has a geometric mean of {statistics.geometric_mean(speedups):.1f}, "
            f"and its least is {min(speedups):.1f}."
        )
    return section


def projection(bench: Bench) -> Section:
    """The seven jobs on ten times the input, projected onto 16 and 64 cores."""
    return project_all(bench, "Jobs", JOBS)


def projection_parquet(bench: Bench) -> Section:
    """The same for decision_support_parquet, with expressions."""
    return project_all(bench, "Decision support on Parquet", ON_PARQUET, "expressions")


def slow_store(bench: Bench) -> Section:
    """A scan of text and one of Parquet, of about a second each, with 50 ms added to each read."""
    section = Section("A slow store", ["Job", "As it is", "With 50 ms a read", "Ratio"])
    larger = replace(bench, scale=bench.scale * 10)
    trials = [bench.ours(job, AMPLE) for job in bench.chosen([job for job in JOBS if job.query == TOP_N])]
    trials += [larger.ours(query, AMPLE, "expressions") for query in bench.chosen(ON_PARQUET[:1])]
    for trial in trials:
        assert isinstance(trial.engine, Sluice)
        slowed = replace(trial, engine=replace(trial.engine, name="Sluice (slow reads)", has_slow_reads=True))
        quick, slow = bench.compare(section, [trial, slowed])
        ratio = "-" if quick.error or slow.error else f"{slow.seconds / quick.seconds:.2f}"
        section.rows.append([trial.workload.name, seconds_cell(quick), seconds_cell(slow), ratio])
    return section
