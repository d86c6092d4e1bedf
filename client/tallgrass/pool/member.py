"""One of several scorers: whether it is up, and whether it hosts what the others do."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict

from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import (
    DeadlineExceeded,
    Overloaded,
    TallgrassError,
    Unreached,
)
from tallgrass.protocol.info import Info
from tallgrass.system.threads import in_thread
from tallgrass.transport import Transport

CHECK_TIMEOUT = 5.0


class Member:
    """A scorer is up from a check that it passes until a check or a call fails."""

    def __init__(
        self, address: str, checks: Transport, verify: Callable[[str, Info], None]
    ) -> None:
        """`checks` is a blocking connection, and `verify` raises for the wrong models."""
        self.address, self._checks, self._verify = address, checks, verify
        self.info: Info | None = None
        # Why it is not up.
        self.error: TallgrassError | None = Unreached(f"{address} has not answered yet")
        # When it last gave any sign of life.
        self.heard = -math.inf
        self._check: Future[None] | None = None
        self._checked = -math.inf

    @property
    def is_up(self) -> bool:
        return self.error is None

    def check(self, unless_within: float = 0) -> Future[None]:
        """Ask for its models in the background, unless that is under way or was just done."""
        age = time.monotonic() - self._checked
        # After a fork, a check that was under way never ends.
        if not self._check or age >= (unless_within if self._check.done() else 3 * CHECK_TIMEOUT):
            self._checked, self._check = time.monotonic(), in_thread(self._ask)
        return self._check

    def close(self) -> None:
        self._checks.close()

    def _ask(self) -> None:
        try:
            info = self._checks.info(CHECK_TIMEOUT)
            self._verify(self.address, info)
        except Overloaded as error:
            # It lives, and is as well known as it was.
            self.heard, self.error = time.monotonic(), self.error and error
        except DeadlineExceeded:
            self.error = Unreached(f"the scorer at {self.address} has gone silent")
        except TallgrassError as error:
            self.error = error
        else:
            self.info, self.heard, self.error = info, time.monotonic(), None


def difference(one: Info, other: Info) -> str | None:
    """In words, the first way in which two scorers' models differ, if they do."""
    ours, theirs = ({model.name: asdict(model) for model in i.models} for i in (one, other))
    if ours.keys() != theirs.keys():
        return f"{_names(one)} against {_names(other)}"
    if one.models[:1] and (first := one.models[0].name) != other.models[0].name:
        return f"the default is {quote(first)} against {quote(other.models[0].name)}"
    unequal = (
        f"the {field} of {quote(name)} is {quote(value)} against {quote(theirs[name][field])}"
        for name, model in ours.items()
        for field, value in model.items()
        if value != theirs[name][field]
    )
    return next(unequal, None)


def _names(info: Info) -> str:
    return " and ".join(quote(model.name) for model in info.models)
