"""A run's totals, as they stand in summary.json."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from tallgrass import Usage
from tallgrass_harness.stored import Line


@dataclass
class Tally:
    usage: Usage = field(default_factory=Usage)
    kinds: Counter[str] = field(default_factory=Counter)
    latencies_ms: list[float] = field(default_factory=list)
    rule_decisions: int = 0

    @property
    def decisions(self) -> int:
        return len(self.latencies_ms)

    def add(self, line: Line) -> None:
        used = line["usage"]
        self.usage += Usage(used["billed_tokens"], used["prompt_tokens"], used["computed_tokens"])
        self.kinds[line["kind"]] += 1
        self.latencies_ms.append(line["latency_ms"])
        self.rule_decisions += line["rule"] is not None

    def to_json(self) -> dict[str, Any]:
        return {
            "decisions": self.decisions,
            "decisions_by_kind": dict(self.kinds),
            **asdict(self.usage),
            "latency_ms": {f"p{p}": percentile(self.latencies_ms, p) for p in (50, 90, 99)},
            "rule_decisions": self.rule_decisions,
        }


def percentile(values: list[float], percent: int) -> float | None:
    """By nearest rank, so that it is always a value that was measured.

    >>> percentile([4, 1, 3, 2], 50), percentile([4, 1, 3, 2], 99), percentile([], 50)
    (2, 4, None)
    """
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1] if values else None
