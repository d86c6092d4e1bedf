"""What has happened since the ledger was last written."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tallgrass.cost.latency import add_histograms
from tallgrass.cost.statement import MINUTE
from tallgrass_server.ledger.meter import Account, Charge


class Entry(NamedTuple):
    """An account's usage in one minute, in the order of the ledger's columns."""

    requests: int = 0
    failed_requests: int = 0
    billed_tokens: int = 0
    prompt_tokens: int = 0
    computed_tokens: int = 0
    # Whole, so that an estimate can be taken back exactly.
    busy_us: int = 0
    # Of requests that reached a model. They stay infinite while there is none.
    first: float = math.inf
    last: float = -math.inf
    refused_requests: int = 0
    decisions: int = 0
    badges: int | None = None
    wins: int = 0
    matches: int = 0
    latency: str = ""
    # The time and the outcome of the newest report.
    reported: float | None = None
    outcome: str = ""

    def plus(self, other: "Entry") -> "Entry":
        badges = [entry.badges for entry in (self, other) if entry.badges is not None]
        newest = other if (other.reported or 0) >= (self.reported or 0) else self
        return Entry(
            **{name: getattr(self, name) + getattr(other, name) for name in _COUNTS},
            first=min(self.first, other.first),
            last=max(self.last, other.last),
            badges=sum(badges) if badges else None,
            latency=",".join(filter(None, (self.latency, other.latency))),
            reported=newest.reported,
            outcome=newest.outcome,
        )

    def moved(self, seconds: float) -> "Entry":
        reported = None if self.reported is None else self.reported + seconds
        return self._replace(
            first=self.first + seconds, last=self.last + seconds, reported=reported
        )


_COUNTS = [name for name, kind in Entry.__annotations__.items() if kind is int]


@dataclass
class PendingEntries:
    """The entries that the ledger's next write adds."""

    # By minute and account.
    entries: dict[tuple[int, Account], Entry] = field(default_factory=lambda: defaultdict(Entry))
    # Of the request ids that were billed.
    fingerprints: list[int] = field(default_factory=list)

    def add(self, account: Account, time: float, entry: Entry) -> None:
        place = int(time // MINUTE * MINUTE), account
        self.entries[place] = self.entries[place].plus(entry)

    def charge(self, charge: Charge, sign: int = 1) -> None:
        entry = Entry(
            busy_us=sign * round(charge.seconds * 1e6), first=charge.start, last=charge.end
        )
        self.add(charge.account, charge.start, entry)

    def include(self, later: "PendingEntries") -> None:
        """Add those, and leave each bucket of a histogram once, which `add` takes no time for."""
        for place, entry in later.entries.items():
            total = self.entries[place].plus(entry)
            self.entries[place] = total._replace(latency=add_histograms(total.latency))
        self.fingerprints += later.fingerprints
