"""The results as Markdown and JSON."""

import json
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from runner import Outcome


@dataclass(frozen=True)
class Bar:
    """How many times faster than the fastest peer Sluice was in one cell."""

    job: str
    series: str
    ratio: float


@dataclass
class Section:
    """One suite's results. `faults` are broken promises; a missed speed target is only reported."""

    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return "\n\n".join([f"## {self.title}", table, *self.notes, *(f"FAULT: {f}" for f in self.faults)])


def seconds_cell(outcome: Outcome | None) -> str:
    if outcome is None:
        return "-"
    return outcome.error.partition(":")[0] if outcome.error else f"{outcome.seconds:.2f} s"


def peak_cell(outcome: Outcome) -> str:
    return f"{outcome.peak_mib:.0f} MiB" if outcome.samples else "-"


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"


def as_markdown(setup: dict[str, str], sections: Sequence[Section]) -> str:
    facts = "\n".join(f"- {name}: {value}" for name, value in setup.items())
    return "\n\n".join(["# Benchmark results", facts, *(section.markdown() for section in sections)]) + "\n"


def as_json(setup: dict[str, str], sections: Sequence[Section], outcomes: Sequence[Outcome]) -> str:
    trials = [
        {
            "job": outcome.trial.workload.name,
            "engine": outcome.trial.engine.name,
            "scale": outcome.trial.scale,
            "threads": outcome.trial.threads,
            "memory_mib": outcome.trial.memory_mib,
            "samples": [asdict(sample) for sample in outcome.samples],
            "rows": outcome.digest.rows if outcome.digest else None,
            "checked": outcome.checked,
            "error": outcome.error,
        }
        for outcome in outcomes
    ]
    return json.dumps({"setup": setup, "sections": [asdict(s) for s in sections], "trials": trials}, indent=1)
