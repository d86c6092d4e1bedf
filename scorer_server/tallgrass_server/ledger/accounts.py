"""One server's accounts, in memory. Requests write in them, and other threads read."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from threading import RLock

import msgspec

from tallgrass.cost.latency import histogram_of
from tallgrass.cost.statement import HOUR
from tallgrass.protocol.progress import PLAYING, ProgressReport
from tallgrass.protocol.reply import Usage
from tallgrass.protocol.request import Request
from tallgrass_server.ledger.clock import LedgerClock
from tallgrass_server.ledger.meter import Account, Call, Charge, Meter
from tallgrass_server.ledger.pending import Entry, PendingEntries

# At 150 requests a second, nearly three times as long as a game waits for its scorer.
REMEMBERED_IDS = 250_000


class Accounts:
    """The GPU's time and each run's tokens, as far as the ledger has yet to store them."""

    def __init__(self, clock: LedgerClock, started: float, price: float | None) -> None:
        self.clock, self.started, self.price = clock, started, price
        # These three follow final charges only, and so never go down.
        self.busy_seconds = self.idle_seconds = 0.0
        self.on_charge: Callable[[Charge], None] = lambda charge: None
        self._lock = RLock()
        self._meter = Meter(started)
        self._pending = PendingEntries()
        self._estimate: list[Charge] = []
        self._spent: Counter[str] = Counter()
        self._billed: set[int] = set()
        self._billed_in_order: deque[int] = deque()

    def usd(self, seconds: float) -> float | None:
        return None if self.price is None else seconds * self.price / HOUR

    def send(self, account: Account, lane: str | None, expected_tokens: int) -> Call:
        with self._lock:
            return self._meter.send(account, lane, expected_tokens, self.clock())

    def finish(
        self, call: Call, tokens: int, queued: float, computed: float, share: float = 1
    ) -> float:
        with self._lock:
            return self._meter.finish(call, self.clock(), tokens, queued, computed, share)

    def abandon(self, call: Call) -> None:
        with self._lock:
            self._meter.abandon(call, self.clock())

    def answered(self, account: Account, came: float, request: Request, usage: Usage) -> int:
        """Record an answer, and return the tokens billed: none, if it was answered before."""
        billed = usage.billed_tokens
        fingerprint = _fingerprint(account, request) if request.request_id else None
        with self._lock:
            if fingerprint is not None:
                if fingerprint in self._billed:
                    billed = 0
                else:
                    self._remember([fingerprint])
                    self._pending.fingerprints.append(fingerprint)
            now, tokens = self.clock(), (billed, usage.prompt_tokens, usage.computed_tokens)
            entry = Entry(1, 0, *tokens, first=came, last=now, latency=histogram_of(now - came))
            self._pending.add(account, now, entry)
        return billed

    def failed(self, account: Account, came: float) -> None:
        with self._lock:
            now = self.clock()
            self._pending.add(account, now, Entry(failed_requests=1, first=came, last=now))

    def refused(self, key: str, model: str) -> None:
        """Record a request that reached no model. It is no run's, so a flood of them is one row."""
        with self._lock:
            self._pending.add(Account(key, "", "", model), self.clock(), Entry(refused_requests=1))

    def progressed(self, account: Account, report: ProgressReport) -> None:
        with self._lock:
            entry = Entry(
                decisions=report.new_decisions,
                badges=report.new_badges,
                wins=int(report.outcome == "won"),
                matches=int(report.outcome in ("won", "lost", "tied")),
                reported=(now := self.clock()),
                outcome=report.outcome or PLAYING,
            )
            self._pending.add(account, now, entry)

    def spent(self, key: str) -> float:
        """A key's busy cost over the whole ledger, as far as it is final."""
        with self._lock:
            return self._spent[key]

    def spent_so_far(self, key: str) -> float:
        """A key's busy cost with an estimate of the rest, which any long call holds up."""
        with self._lock:
            self.settle()
            charges = self._meter.estimate(self.clock())
            seconds = sum(charge.seconds for charge in charges if charge.account.key == key)
            return self._spent[key] + (self.usd(seconds) or 0)

    def settle(self) -> None:
        with self._lock:
            since, busy = self._meter.final_until, 0.0
            for charge in self._meter.settle(self.clock()):
                busy += charge.seconds
                self._pending.charge(charge)
                self._spent.update({charge.account.key: self.usd(charge.seconds) or 0})
                self.on_charge(charge)
            self.busy_seconds += busy
            self.idle_seconds += max(0, self._meter.final_until - since - busy)

    def take(self) -> tuple[PendingEntries, float]:
        """Hand over the entries since the last time, and the time up to which they go.

        Work that is still out is in it as an estimate, which the next pending takes back. So a kill
        does not make a long request free.
        """
        with self._lock:
            self.settle()
            for charge in self._estimate:
                self._pending.charge(charge, -1)
            self._estimate = self._meter.estimate(now := self.clock())
            for charge in self._estimate:
                self._pending.charge(charge)
            pending, self._pending = self._pending, PendingEntries()
            return pending, now

    def restore(self, spent: Mapping[str, float], fingerprints: Iterable[int]) -> None:
        """Add what earlier servers wrote in the ledger."""
        with self._lock:
            self._spent.update(spent)
            self._remember(fingerprints)

    def _remember(self, fingerprints: Iterable[int]) -> None:
        for fingerprint in fingerprints:
            self._billed.add(fingerprint)
            self._billed_in_order.append(fingerprint)
        while len(self._billed_in_order) > REMEMBERED_IDS:
            self._billed.discard(self._billed_in_order.popleft())


def _fingerprint(account: Account, request: Request) -> int:
    """A hash of a request's id, model and content, so that a reused id is no retry."""
    document = request.to_json()
    content = msgspec.json.encode([document["state"], document["questions"]])
    names = "\n".join((account.key, account.run, account.model, request.request_id, ""))
    digest = hashlib.blake2b(names.encode() + content, digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
