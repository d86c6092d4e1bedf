"""Says when a whole server is to stop: after a time without work, or at a cap on its cost."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from tallgrass.cost.ledger_file import BadLedger, open_ledger, spent_in_all
from tallgrass.cost.money import dollars, duration
from tallgrass.cost.statement import HOUR
from tallgrass.protocol.errors import BudgetSpent, InputError, Unavailable
from tallgrass_server.access.failed_starts import forget_starts, note_start
from tallgrass_server.ledger.writer import LedgerWriter

# How long after the last work, or the start, a wait for the models still holds off an idle stop.
_LONGEST_LOAD_SECONDS = HOUR


class Stop(NamedTuple):
    """The limit that a server has reached."""

    reason: Literal["idle", "max-spend"]
    message: str


class Limits:
    """A server's `--stop-when-idle` and `--max-spend`, and how near it is to each."""

    def __init__(
        self,
        writer: LedgerWriter,
        idle_limit: float | None = None,
        max_spend: float | None = None,
        folder: Path | None = None,
    ) -> None:
        """Make it before the writer first writes. The other ledgers in `folder` count too."""
        self.idle_limit, self.max_spend = idle_limit, max_spend
        # Set by `poll`, and then final.
        self.stop: Stop | None = None
        self._writer, self._accounts, self._folder = writer, writer.accounts, folder
        self._in_flight, self._has_loaded = 0, False
        self._worked = self._wanted = self._accounts.clock()
        if idle_limit is not None and writer.file:
            self._worked = note_start(writer.file, self._worked)
        # By ledger, what other server processes have cost.
        self._spent_elsewhere: dict[Path, float] = {}
        if max_spend is not None:
            if not (writer.file and writer.is_open):
                raise InputError(
                    f"--max-spend needs the spending so far, and {writer.file} cannot be opened; "
                    "mend that, or pick another --ledger"
                )
            self._spent_elsewhere[writer.file] = _spent_in(writer.file)
            self.read_other_ledgers()

    @property
    def spent_usd(self) -> float | None:
        """What counts against the cap, busy and idle. None with no cap."""
        if self.max_spend is None:
            return None
        own = self._accounts.usd(self._accounts.clock() - self._accounts.started) or 0
        return own + sum(self._spent_elsewhere.values())

    @property
    def idle_seconds_left(self) -> float | None:
        """The time until an idle stop, unless work comes. None with no such limit."""
        if self.idle_limit is None:
            return None
        if self._in_flight:
            return self.idle_limit
        now = self._accounts.clock()
        wanted = self._wanted if self._has_loaded else now
        idle_since = min(wanted, self._worked + _LONGEST_LOAD_SECONDS)
        return max(0, idle_since + self.idle_limit - now)

    @property
    def seconds_left(self) -> float:
        """The time until either limit stops the server, unless work comes."""
        left = math.inf if (idle := self.idle_seconds_left) is None else idle
        if self.max_spend is not None and (price := self._accounts.price):
            left = min(left, (self.max_spend - (self.spent_usd or 0)) / price * HOUR)
        return 0 if self.stop else max(0, left)

    def loaded(self) -> None:
        """Note that the models are ready. The first time, idle time starts."""
        if not self._has_loaded:
            self._has_loaded = True
            self._worked = self._wanted = self._accounts.clock()
            self._forget_starts()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Count a scoring request as work, from its start to its end, unless it is refused."""
        self.check()
        is_work = True
        self._in_flight += 1
        try:
            yield
        except (BudgetSpent, Unavailable) as refusal:
            is_work = False
            if isinstance(refusal, Unavailable):
                self._wanted = self._accounts.clock()
            raise
        finally:
            self._in_flight -= 1
            if is_work:
                self._worked = self._wanted = self._accounts.clock()

    def check(self) -> None:
        """Raise unless more work may begin."""
        if refusal := self.refusal():
            raise refusal

    def refusal(self) -> Unavailable | None:
        """The error for clients, from the moment at which a limit is reached."""
        stop = self.stop or self._at_cap()
        return Unavailable(f"the scorer is stopping because {stop.message}") if stop else None

    def poll(self) -> Stop | None:
        """Set `stop` if a limit has been reached, and give it."""
        if not self.stop and (stop := self._at_cap() or self._idle()):
            self.stop = stop
            self._forget_starts()
        return self.stop

    def read_other_ledgers(self) -> None:
        """Take up what the folder's other servers have cost by now. It waits for the disk."""
        if self.max_spend is not None and self._folder:
            # One that is just being made, or removed, keeps its last figure.
            with suppress(OSError):
                for file in self._writer.other_ledgers(self._folder):
                    with suppress(BadLedger):
                        # A new dict, since the event loop may be reading the old.
                        self._spent_elsewhere = self._spent_elsewhere | {file: _spent_in(file)}

    def _forget_starts(self) -> None:
        if self._writer.file:
            forget_starts(self._writer.file)

    def _at_cap(self) -> Stop | None:
        if self.max_spend is None or (self.spent_usd or 0) < self.max_spend:
            return None
        return Stop("max-spend", f"it has spent its --max-spend of {dollars(self.max_spend)}")

    def _idle(self) -> Stop | None:
        if self.idle_limit is None or self.idle_seconds_left:
            return None
        if self._has_loaded:
            cause = f"it has had no work for {duration(self.idle_limit)}"
        else:
            waited = duration(_LONGEST_LOAD_SECONDS + self.idle_limit)
            cause = f"its models have not loaded in {waited}"
        return Stop("idle", f"{cause} (--stop-when-idle)")


def _spent_in(file: Path) -> float:
    with open_ledger(file) as database:
        return spent_in_all(database)
