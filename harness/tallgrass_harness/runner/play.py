"""`play()`: one game from Python, with no command line."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from rich.console import Console

from tallgrass import Client, InputError, Scorer
from tallgrass.protocol.content import quote
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Settings
from tallgrass.scorers.embedded import check_suits_sprout
from tallgrass.scorers.lookup import EMBEDDED, one_name, open_scorer, servers_of
from tallgrass.scorers.retry import Retrier, RetryingScorer
from tallgrass_harness.game import Playable
from tallgrass_harness.plugins.game_class import GameClass, GameClassPlugin
from tallgrass_harness.plugins.plugin import Plugin
from tallgrass_harness.plugins.registry import BrokenPlugin, installed_plugins
from tallgrass_harness.runner.jobs import Maker, new_jobs, uses_default_model
from tallgrass_harness.runner.monitor import Monitor
from tallgrass_harness.runner.progress import ProgressDisplay
from tallgrass_harness.runner.progress_sender import sender_for


def play(
    game: Playable | type[Playable],
    scorer: str | Sequence[str] | Scorer,
    *,
    model: str = "",
    seed: int = 0,
    parameters: Mapping[str, Any] | None = None,
    max_decisions: int | None = None,
    out: str | os.PathLike[str] = "runs",
    name: str | None = None,
    send_progress: bool = True,
) -> StoredRun:
    """Play a game to its end, and write its run folder.

    Args:
        game: Any object with the methods `next` and `act`; see Game. Or its class, which is made
            with the seed and the parameters, so that the run can be resumed and verified.
        scorer: A local player such as "random", an address or a list of them, "embedded", or a
            Client.
        model: By default, the scorer's own default.
        seed: For a game's class, for a local player, and for run.json.
        parameters: For a game's class, by name.
        max_decisions: Stop after this many, with the outcome "limit".
        out: The folder in which the run's folder is made.
        name: For run.json. By default, the one that its class is registered under, or the class's.
        send_progress: Whether to tell a Tallgrass server of decisions, badges and the outcome.

    Returns:
        The run: its `path`, `outcome`, `summary` and `decisions()`.

    >>> from tempfile import TemporaryDirectory
    >>> from tallgrass_harness import Decision, Option, Outcome
    >>> class Count:
    ...     total = 0
    ...
    ...     def next(self):
    ...         if self.total >= 10:
    ...             return Outcome("won" if self.total == 10 else "lost")
    ...         options = [Option(f"Add {n}", None, n) for n in (1, 2, 3)]
    ...         return Decision("move", {"total": self.total}, "Reach exactly 10.", options)
    ...
    ...     def act(self, option):
    ...         self.total += option.action
    >>> with TemporaryDirectory() as runs:
    ...     run = play(Count(), "random", out=runs)
    ...     run.outcome in ("won", "lost"), next(run.decisions()).request.state
    (True, {'total': 0})
    """
    plugin = Plugin(_checked_name(game if isinstance(game, type) else type(game), name))
    for what, count in (("seed", seed), ("max_decisions", max_decisions or 0)):
        if not (isinstance(count, int) and count >= 0):
            raise InputError(f"{what} is a whole number, 0 or more; not {quote(count)}")
    if isinstance(scorer, str | Sequence):
        scorer = scorer_name = one_name(scorer)
    elif isinstance(scorer, Client):
        scorer_name, model = scorer.address, model or scorer.model
    elif hasattr(scorer, "score"):
        scorer_name = type(scorer).__name__
    else:
        raise InputError(f"a scorer is a name, an address or a Client; not {quote(scorer)}")
    settings = Settings(model, max_decisions=max_decisions)
    if uses_default_model(plugin, scorer_name, settings):
        check_suits_sprout({"game": plugin.name}, "with model=NAME")
    make = _maker(game, plugin.name, parameters or {})
    [job] = new_jobs(plugin, [make], [seed], scorer_name, settings, Path(out))
    stop = Event()
    with _opened(scorer, model, seed) as opened:
        retrier = Retrier(None, stop, is_embedded=scorer_name == EMBEDDED)
        pool, display = servers_of(opened), ProgressDisplay(1, Console(quiet=True))
        with (
            sender_for(pool if send_progress else None, scorer_name) as sender,
            closing(Monitor(job, display, pool, sender)) as monitor,
        ):
            job.play(RetryingScorer(opened, retrier), stop, monitor)
    assert monitor.run
    return monitor.run


def _maker(game: Playable | type[Playable], name: str, parameters: Mapping[str, Any]) -> Maker:
    if not isinstance(game, type):
        if parameters:
            raise InputError("parameters go with a game's class, and this game is made already")
        return lambda seed: game
    plugin = installed_plugins().get(name)
    if not (isinstance(plugin, GameClassPlugin) and plugin.game_class.make is game):
        plugin = GameClassPlugin(name, GameClass(game))
    known = plugin.game_class.parameters
    if unknown := parameters.keys() - known.keys():
        raise InputError(
            f"{min(unknown)} is none of the parameters of {name} that a run can record: "
            f"{', '.join(known) or 'it has none'}"
        )
    return partial(plugin.new_game, {n: parameters.get(n, one.default) for n, one in known.items()})


def _checked_name(kind: type, given: str | None) -> str:
    installed = installed_plugins()
    classes = {n: p.game_class.make for n, p in installed.items() if isinstance(p, GameClassPlugin)}
    registered = next((name for name in classes if classes[name] is kind), None)
    name = given or registered or kind.__name__.lower()
    if not re.fullmatch(r"\w[\w.-]{0,49}", name):
        raise InputError(f"a game's name is up to 50 letters, digits and dashes, not {quote(name)}")
    # Such a plug-in would look for its own fields in the run.
    if name in installed and not isinstance(installed[name], GameClassPlugin | BrokenPlugin):
        raise InputError(f"another game is installed as {name!r}; give this one a name=")
    return name


@contextmanager
def _opened(scorer: str | Scorer, model: str, seed: int) -> Iterator[Scorer]:
    """A scorer that the caller made is the caller's to close."""
    if not isinstance(scorer, str):
        yield scorer
        return
    with open_scorer(scorer, [model]) as scorer_for:
        yield scorer_for(seed)
