"""From a --scorer value to a Scorer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import entry_points

from tallgrass._client import DEFAULT_TIMEOUT, Client
from tallgrass._content import quote
from tallgrass._embedded import embedded_scorer
from tallgrass._errors import InputError
from tallgrass._scorer import Scorer

EMBEDDED = "embedded"
PLAYERS = "tallgrass.players"

ScorerForSeed = Callable[[int], Scorer]


@contextmanager
def open_scorer(
    name: str, models: Sequence[str] = (), timeout: float = DEFAULT_TIMEOUT
) -> Iterator[ScorerForSeed]:
    """Give a function from a game's seed to its scorer.

    Each seed gets a local player of its own; a server is shared. `models` are the ones that an
    embedded server should host, where an empty name stands for its default.
    """
    players = entry_points(group=PLAYERS)
    if name in players.names:
        yield players[name].load()
        return
    with served(name, models) as address, Client(address, timeout=timeout) as client:
        yield lambda seed: client


def served(name: str, models: Sequence[str]) -> AbstractContextManager[str]:
    """The address of a scorer that is no local player."""
    if name == EMBEDDED:
        return embedded_scorer(models)
    if ":" not in name:
        known = ", ".join([EMBEDDED, *sorted(entry_points(group=PLAYERS).names)])
        raise InputError(
            f"unknown scorer {quote(name)}; use grpc://HOST:PORT, https://HOST or one of: {known}"
        )
    return nullcontext(name)
