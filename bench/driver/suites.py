"""The suites that run jobs. Each gives one section of the report."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engines import DuckDB, Engine
from measure import Sample
from report import Bar, Section, peak_cell, seconds_cell
from runner import ALLOWANCE_MIB, Outcome, Runner, Trial, memory_label
from workloads import CLIFFS, JOBS, JOIN_SORT, LINE_SORT, Workload

TIGHT_MIB = 256


@dataclass(frozen=True)
class Bench:
    runner: Runner
    sluice: Engine
    peers: list[Engine]
    jobs: list[str]  # empty for all
    scale: float
    threads: int
    memories: list[int | None]
    runs: int

    def chosen(self, workloads: Sequence[Workload]) -> list[Workload]:
        return [workload for workload in workloads if not self.jobs or workload.name in self.jobs]

    def ours(self, workload: Workload, memory_mib: int | None) -> Trial:
        return Trial(self.sluice, workload, self.scale, self.threads, memory_mib)

    def compare(self, section: Section, trials: Sequence[Trial], runs: int | None = None) -> list[Outcome]:
        """Runs the trials, and notes in `section` whatever went wrong."""
        outcomes = self.runner.compare(trials, runs or self.runs)
        for outcome in outcomes:
            trial = outcome.trial
            is_ours = trial.engine is self.sluice
            if outcome.error:
                (section.faults if is_ours else section.notes).append(f"{trial}: {outcome.error}")
            elif is_ours and trial.memory_mib and outcome.peak_mib >= trial.memory_mib + ALLOWANCE_MIB:
                section.faults.append(f"{trial}: a peak of {outcome.peak_mib:.0f} MiB is over the budget")
            elif is_ours and not outcome.checked:
                section.notes.append(f"{trial}: not checked, for want of DuckDB's result")
        return outcomes


def race(bench: Bench, title: str, workloads: Sequence[Workload], peers: Sequence[Engine]) -> Section:
    names = [peer.name for peer in peers]
    section = Section(title, ["Job", "Memory", "Sluice", *names, "Ratio", "Sluice's peak RSS"])
    for workload in bench.chosen(workloads):
        for memory in bench.memories:
            trial = bench.ours(workload, memory)
            ours, *theirs = bench.compare(section, [trial, *(replace(trial, engine=peer) for peer in peers)])
            ratio = "-"
            if not ours.error and (times := [outcome.seconds for outcome in theirs if not outcome.error]):
                section.bars.append(Bar(workload.name, memory_label(memory), min(times) / ours.seconds))
                ratio = f"{section.bars[-1].ratio:.2f}"
            by_name = {outcome.trial.engine.name: outcome for outcome in theirs}
            cells = [seconds_cell(ours), *(seconds_cell(by_name.get(name)) for name in names)]
            section.rows.append([workload.name, memory_label(memory), *cells, ratio, peak_cell(ours)])
    if ratios := [bar.ratio for bar in section.bars]:
        section.notes.insert(
            0,
            f"The ratio is the fastest peer's time over Sluice's. Over {len(ratios)} cells, its geometric mean "
            f"is {statistics.geometric_mean(ratios):.2f} and its least is {min(ratios):.2f}.",
        )
    return section


def jobs(bench: Bench) -> Section:
    """The seven jobs, against every peer."""
    return race(bench, "Jobs", JOBS, bench.peers)


def cliffs(bench: Bench) -> Section:
    """Awkward inputs, against DuckDB."""
    return race(bench, "Awkward inputs", CLIFFS, [peer for peer in bench.peers if isinstance(peer, DuckDB)])


def serial_fraction(sample: Sample, count: int) -> float:
    """The share of the work that ran alone, if all but one of `count` cores were idle whenever any was."""
    return (count * sample.seconds - sample.cpu_seconds) / (count - 1) / sample.cpu_seconds


def threads(bench: Bench) -> Section:
    """One thread against several, and the serial fraction."""
    count = max(bench.threads, 2)
    columns = ["Job", "Memory", "1 thread", f"{count} threads", "Speed-up", "Processor time", "Serial fraction"]
    section = Section("Threads", columns)
    for workload in bench.chosen(JOBS):
        for memory in bench.memories:
            one, many = bench.compare(section, [replace(bench.ours(workload, memory), threads=n) for n in (1, count)])
            figures = ["-", "-", "-"]
            if not one.error and not many.error:
                figures = [
                    f"{one.seconds / many.seconds:.2f}",
                    f"{many.cpu_seconds / one.cpu_seconds - 1:+.0%}",
                    f"{statistics.median(serial_fraction(sample, count) for sample in many.samples):.1%}",
                ]
            section.rows.append([workload.name, memory_label(memory), seconds_cell(one), seconds_cell(many), *figures])
    section.notes.append(
        "Processor time is what the threads spend together, against one alone. The serial fraction is measured "
        "within a run, from the time that cores were idle, so waits for locks, the disk and the host count too."
    )
    return section


def tenfold(bench: Bench) -> Section:
    """Ten times the input in the same memory."""
    section = Section(
        f"Ten times the input, in {TIGHT_MIB} MiB",
        ["Job", f"Scale {bench.scale:g}", f"Scale {bench.scale * 10:g}", "Ratio", "Processor time", "Peak RSS"],
    )
    for workload in bench.chosen([job for job in JOBS if job.query in (JOIN_SORT, LINE_SORT)]):
        trial = bench.ours(workload, TIGHT_MIB)
        small, large = bench.compare(section, [trial, replace(trial, scale=bench.scale * 10)])
        ratios = ["-", "-"]
        if not small.error and not large.error:
            ratios = [f"{large.seconds / small.seconds:.1f}", f"{large.cpu_seconds / small.cpu_seconds:.1f}"]
        section.rows.append([workload.name, seconds_cell(small), seconds_cell(large), *ratios, peak_cell(large)])
    return section


def tiny(bench: Bench) -> Section:
    """The whole process on twelve rows."""
    section = Section("Twelve rows", ["Job", "Whole process"])
    workload = Workload("join_sort", JOIN_SORT, ("emp_tiny", "dept_tiny"))
    (outcome,) = bench.compare(section, [replace(bench.ours(workload, None), scale=0)], runs=bench.runs * 10)
    section.rows.append([workload.name, "-" if outcome.error else f"{outcome.seconds * 1000:.1f} ms"])
    return section


def same_bytes(bench: Bench) -> Section:
    """join_sort's output across threads, budgets and join strategies."""
    section = Section("One answer", ["Join", "Threads", "Memory", "Time", "Peak RSS", "Digest of the bytes"])
    digests = set()
    for join in ("broadcast", "shuffle"):
        workload = replace(JOBS[0], name=f"join_sort_{join}", query=replace(JOIN_SORT, command=f"join_sort_{join}"))
        for count in (1, 2, 7):
            for memory in (16, TIGHT_MIB, None):
                (outcome,) = bench.compare(section, [replace(bench.ours(workload, memory), threads=count)], runs=1)
                digest = f"{outcome.digest.exact:016x}" if outcome.digest else "-"
                digests.add(digest)
                cells = [seconds_cell(outcome), peak_cell(outcome), digest]
                section.rows.append([join, str(count), memory_label(memory), *cells])
    if len(digests) > 1:
        section.faults.append("the outputs are not all the same bytes")
    return section
