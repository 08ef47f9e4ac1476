"""Plays the trace of a run, as `--stats` writes it, on any number of cores."""

import heapq
from collections.abc import Mapping, Sequence
from typing import Any

Stage = Mapping[str, Any]


def traced_seconds(stages: Sequence[Stage]) -> float:
    phases = [phase for stage in stages for phase in stage["phases"]]
    return float(sum(phase["serial"] + sum(phase["tasks"]) + sum(phase["workers"]) for phase in phases))


def blocked_seconds(stages: Sequence[Stage]) -> float:
    return float(sum(phase["blocked"] for stage in stages for phase in stage["phases"]))


class Cores:
    """Gives each piece of work to the core that is free first."""

    def __init__(self, count: int) -> None:
        self.free_at = [0.0] * count

    def run(self, seconds: float, not_before: float) -> float:
        """Returns when it ends."""
        end = max(self.free_at[0], not_before) + seconds
        heapq.heapreplace(self.free_at, end)
        return end

    def run_phase(self, phase: Mapping[str, Any], ready: float) -> float:
        """One thread plans it. Then come its tasks, and last what each worker does besides them."""
        planned = self.run(phase["serial"], ready)
        return max([planned, *(self.run(seconds, planned) for seconds in [*phase["tasks"], *phase["workers"]])])


def stage_seconds(stages: Sequence[Stage], count: int) -> float:
    """Each stage starts once those have ended that it waits for, and those that the planning of its round did."""
    cores = Cores(count)
    waits_for = {
        index: {*stage["after"], *(at for at, other in enumerate(stages) if 0 < other["awaited_by"] == stage["round"])}
        for index, stage in enumerate(stages)
    }
    ready = [(0.0, index, 0) for index in waits_for if not waits_for[index]]
    now = 0.0
    while ready:
        now, index, phase = heapq.heappop(ready)
        if phase < len(stages[index]["phases"]):
            heapq.heappush(ready, (cores.run_phase(stages[index]["phases"][phase], now), index, phase + 1))
            continue
        for later, earlier in waits_for.items():
            if index in earlier:
                earlier.remove(index)
                if not earlier:
                    heapq.heappush(ready, (now, later, 0))
    return now


def projected_seconds(runs: Sequence[Sequence[Stage]], cpu_seconds: float, count: int) -> float:
    """A program's runs follow one another. Whatever processor time it took outside their stages is taken to be serial."""
    outside = max(cpu_seconds - sum(map(traced_seconds, runs)), 0)
    return sum(stage_seconds(stages, count) for stages in runs) + outside
