"""Opens the one or two deployments that are evaluated, each with its own credentials."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from tallgrass import Client
from tallgrass.protocol.address import split_addresses
from tallgrass.protocol.errors import (
    AccessDenied,
    DeadlineExceeded,
    TallgrassError,
    Unavailable,
)
from tallgrass.protocol.info import ModelInfo
from tallgrass.scorers.contract import Scorer
from tallgrass.scorers.lookup import one_name, open_scorer
from tallgrass.transport.credentials import API_KEY, CA_FILE, TRUSTED_NETWORK, YES

# What --against reads in place of each variable, so that a key goes only to its own scorer.
_AGAINST = {
    name: name.replace("TALLGRASS_", "TALLGRASS_AGAINST_")
    for name in (API_KEY, CA_FILE, TRUSTED_NETWORK)
}


@dataclass(frozen=True)
class Side:
    """A scorer, and the model to ask it for. With none, each request's own or the default."""

    name: str
    model: str
    scorer: Scorer
    has_own_credentials: bool = False
    hosted: tuple[ModelInfo, ...] = ()

    @property
    def is_local(self) -> bool:
        """Whether it is a player with no model, which costs nothing."""
        return not isinstance(self.scorer, Client)

    @property
    def identity(self) -> list[object]:
        """All that can be seen of who answers. Saved replies serve only the same."""
        hosted = [(one.name, one.revision, one.engine, one.description) for one in self.hosted]
        return [self.name, self.model, hosted]

    def models(self) -> tuple[ModelInfo, ...]:
        """Raises if the scorer is away or refuses the key. Not every server lists its models."""
        try:
            with naming_variables(self.has_own_credentials):
                return self.scorer.info().models
        except (Unavailable, DeadlineExceeded, AccessDenied):
            raise
        except TallgrassError:
            return ()


@contextmanager
def open_sides(
    scorer: str, model: str, against: str | None, against_model: str, timeout: float, seed: int
) -> Iterator[list[Side]]:
    """The scorer under test, and the one to compare it with if a scorer or a model is named."""
    is_shared = _is_same(scorer, against) if against is not None else bool(against_model)
    with ExitStack() as stack:
        models = list(dict.fromkeys([model, against_model] if is_shared else [model]))
        first = stack.enter_context(open_scorer(scorer, models, timeout))(seed)
        sides = [Side(scorer, model, first)]
        if is_shared:
            sides.append(Side(scorer, against_model, first))
        elif against and ":" not in against:
            second = stack.enter_context(open_scorer(against, [against_model], timeout))(seed)
            sides.append(Side(against, against_model, second))
        elif against is not None:
            second = stack.enter_context(_second_client(against, timeout))
            sides.append(Side(against, against_model, second, has_own_credentials=True))
        yield [replace(side, hosted=side.models()) for side in sides]


def _is_same(one: str, other: str) -> bool:
    """Whether two names mean the same scorer.

    >>> _is_same("gpu:7070", "grpc://GPU:7070/"), _is_same("https://gpu", "https://gpu:8000")
    (True, False)
    """
    if ":" in one and ":" in other:
        both = split_addresses([one, other])
        return len(both) == len(split_addresses(one)) == len(split_addresses(other))
    return one == other


def _second_client(address: str, timeout: float) -> Client:
    key, ca_file, trusted = (os.environ.get(name, "") for name in _AGAINST.values())
    with naming_variables(has_own_credentials=True):
        return Client(
            one_name(address),
            timeout=timeout,
            api_key=key,
            ca_file=ca_file,
            trusted_network=trusted.strip().lower() in YES,
        )


@contextmanager
def naming_variables(has_own_credentials: bool) -> Iterator[None]:
    """Make an error name the variables that its side reads."""
    try:
        yield
    except TallgrassError as error:
        for usual, own in _AGAINST.items() if has_own_credentials else ():
            error.args = (str(error).replace(usual, own),)
        raise
