"""From a --scorer value to a Scorer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import entry_points

from tallgrass._client import DEFAULT_TIMEOUT, Client
from tallgrass._content import quote
from tallgrass._embedded import embedded_scorer
from tallgrass._errors import InputError
from tallgrass._scorer import Scorer

EMBEDDED = "embedded"

ScorerForSeed = Callable[[int], Scorer]


@contextmanager
def open_scorer(
    name: str, models: Sequence[str] = (), timeout: float = DEFAULT_TIMEOUT
) -> Iterator[ScorerForSeed]:
    """Give a function from a game's seed to its scorer.

    Each seed gets a local player of its own; a server is shared. `models` are the ones that an
    embedded server should host, where an empty name stands for its default.
    """
    players = entry_points(group="tallgrass.players")
    if name in players.names:
        yield players[name].load()
        return
    if name != EMBEDDED and ":" not in name:
        known = ", ".join([EMBEDDED, *sorted(players.names)])
        raise InputError(f"unknown scorer {quote(name)}; use grpc://HOST:PORT or one of: {known}")
    with ExitStack() as stack:
        address = stack.enter_context(embedded_scorer(models)) if name == EMBEDDED else name
        client = stack.enter_context(Client(address, timeout=timeout))
        yield lambda seed: client
