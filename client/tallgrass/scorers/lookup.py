"""From a --scorer value to a Scorer. Several addresses are one value, with commas between."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import entry_points

from tallgrass._client import Client, pool_of
from tallgrass.pool.pool import Pool
from tallgrass.protocol.address import split_names
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError, described
from tallgrass.scorers.contract import Scorer
from tallgrass.scorers.embedded import embedded_scorer
from tallgrass.system.console import printable, progress
from tallgrass.transport import DEFAULT_TIMEOUT

EMBEDDED = "embedded"
PLAYERS = "tallgrass.players"

ScorerForSeed = Callable[[int], Scorer]


def one_name(given: str | Sequence[str]) -> str:
    """The values of a repeated --scorer as one, as run.json holds it.

    >>> one_name(["grpc://a:1", "http://b", "grpc://a:1"]), one_name(["random"])
    ('grpc://a:1,http://b', 'random')
    """
    if not (names := split_names(given)):
        raise InputError("the scorer's name is empty; use an address, embedded or a local player")
    if len(names) > 1 and (others := [name for name in names if ":" not in name]):
        raise InputError(
            f"{quote(others[0])} cannot be one of several scorers: games are spread only over "
            "running servers, as grpc(s)://HOST:PORT or http(s)://HOST:PORT"
        )
    return ",".join(names)


def servers_of(scorer: Scorer) -> Pool | None:
    """The connections of a scorer that is a Client."""
    return pool_of(scorer) if isinstance(scorer, Client) else None


def say(text: str) -> None:
    """Print that one of several scorers is lost, or back."""
    progress.print(printable(text), style="yellow")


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
        try:
            player = players[name].load()
        except Exception as error:
            cause = f"{players[name].value} raised {described(error)}"
            raise InputError(f"the player {name} cannot be loaded: {cause}") from None
        yield player
        return
    with served(name, models) as address, Client(address, timeout=timeout) as client:
        pool_of(client).tell(say)
        yield lambda seed: client


def served(name: str, models: Sequence[str]) -> AbstractContextManager[str]:
    """The address of a scorer that is no local player."""
    if name == EMBEDDED:
        return embedded_scorer(models)
    if ":" not in one_name(name):
        known = ", ".join([EMBEDDED, *sorted(entry_points(group=PLAYERS).names)])
        raise InputError(
            f"unknown scorer {quote(name)}; use grpc://HOST:PORT, https://HOST or one of: {known}"
        )
    return nullcontext(name)
