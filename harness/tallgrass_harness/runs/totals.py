"""Adds up a run's decisions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from tallgrass import Usage
from tallgrass.runs.records import Line


@dataclass
class Totals:
    """The tokens, latencies, cost and counts of the decisions so far."""

    usage: Usage = field(default_factory=Usage)
    kinds: Counter[str] = field(default_factory=Counter)
    latencies_ms: list[float] = field(default_factory=list)
    rules: Counter[str] = field(default_factory=Counter)
    # By kind, the decisions in which a rule set the first choice aside.
    overruled: Counter[str] = field(default_factory=Counter)
    # None until a reply gives one.
    gpu_seconds: float | None = None
    cost_usd: float | None = None

    @classmethod
    def of(cls, lines: Iterable[Line]) -> "Totals":
        totals = cls()
        for line in lines:
            totals.add(line)
        return totals

    @property
    def decisions(self) -> int:
        return len(self.latencies_ms)

    def add(self, line: Line) -> None:
        self.usage += line.usage
        self.kinds[line.kind] += 1
        self.latencies_ms.append(line.latency_ms)
        if line.rule is not None:
            self.rules[line.rule] += 1
            self.overruled[line.kind] += 1
        if line.cost:
            self.gpu_seconds = (self.gpu_seconds or 0) + line.cost.gpu_seconds
            if line.cost.usd is not None:
                self.cost_usd = (self.cost_usd or 0) + line.cost.usd
