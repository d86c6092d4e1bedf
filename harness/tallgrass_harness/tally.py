"""A run's totals, as they stand in summary.json."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from tallgrass import Usage
from tallgrass._percentiles import percentiles
from tallgrass._stored import Line, StoredRun


@dataclass
class Tally:
    usage: Usage = field(default_factory=Usage)
    kinds: Counter[str] = field(default_factory=Counter)
    latencies_ms: list[float] = field(default_factory=list)
    rules: Counter[str] = field(default_factory=Counter)
    # None until a reply gives one.
    gpu_seconds: float | None = None
    cost_usd: float | None = None

    @classmethod
    def of(cls, run: StoredRun) -> "Tally":
        tally = cls()
        for line in run.outlines():
            tally.add(line)
        return tally

    @property
    def decisions(self) -> int:
        return len(self.latencies_ms)

    def add(self, line: Line) -> None:
        used = line["usage"]
        self.usage += Usage(used["billed_tokens"], used["prompt_tokens"], used["computed_tokens"])
        self.kinds[line["kind"]] += 1
        self.latencies_ms.append(line["latency_ms"])
        if line["rule"] is not None:
            self.rules[line["rule"]] += 1
        if cost := line.get("cost"):
            self.gpu_seconds = (self.gpu_seconds or 0) + cost["gpu_seconds"]
            if cost["usd"] is not None:
                self.cost_usd = (self.cost_usd or 0) + cost["usd"]

    def to_json(self) -> dict[str, Any]:
        return {
            "decisions": self.decisions,
            "decisions_by_kind": dict(self.kinds),
            **asdict(self.usage),
            "latency_ms": percentiles(self.latencies_ms),
            "rule_decisions": self.rules.total(),
            "decisions_by_rule": dict(self.rules),
            "gpu_seconds": self.gpu_seconds,
            "cost_usd": self.cost_usd,
        }
