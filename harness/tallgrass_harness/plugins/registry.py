"""Finds the installed games, under the entry point `tallgrass.games`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from tallgrass import InputError
from tallgrass.cli.doctor import Finding
from tallgrass.cli.flags import flags_of, with_flags
from tallgrass.protocol.errors import described
from tallgrass.runs import reader
from tallgrass.runs.reader import StoredRun
from tallgrass_harness.plugins.game_class import GameClass, GameClassPlugin
from tallgrass_harness.plugins.plugin import Plugin

GAMES = "tallgrass.games"

_T = TypeVar("_T")


class Plugins:
    """The plug-in of each installed game, set up with a command's flags."""

    def __init__(self, *ready: Plugin, **flags: Any) -> None:
        """`ready` are those that are set up already."""
        self.installed = {
            name: replace(plugin, **{flag: flags[flag] for flag in vars(plugin) if flag in flags})
            for name, plugin in installed_plugins().items()
        } | {plugin.name: plugin for plugin in ready}

    def of(self, run: StoredRun) -> Plugin:
        """The plug-in of a run's game, or the defaults if that is not installed."""
        return self.installed.get(run.details.game) or Plugin(run.details.game)

    def read_run(self, path: Path) -> StoredRun:
        return self._checked(StoredRun.read(path))

    def find_runs(
        self, folders: Sequence[Path], may_be_empty: Collection[Path] = ()
    ) -> list[StoredRun]:
        """The runs in and below these folders, each once."""
        return [self._checked(run) for run in reader.find_runs(folders, may_be_empty)]

    def _checked(self, run: StoredRun) -> StoredRun:
        reader.refuse_links(run.path, self.of(run).files)
        return run


def with_game_flags(command: Callable[..., _T], name: str = "") -> Callable[..., _T]:
    """The command, with the games' flags for its `**flags`, which it passes to `Plugins`."""
    name = name or command.__name__
    flags = []
    for plugin in installed_plugins().values():
        wanted = [f.name for f in fields(plugin) if name in f.metadata.get("commands", [name])]
        flags += [flag for flag in flags_of(type(plugin)) if flag.name in set(wanted) - {"name"}]
    return with_flags(command, flags)


@cache
def installed_plugins() -> Mapping[str, Plugin]:
    """The plug-in of each installed game, by name, with no flags given."""
    found: dict[str, Plugin] = {}
    for entry in sorted(entry_points(group=GAMES), key=lambda entry: entry.name):
        twice = BrokenPlugin(entry.name, "two packages register it; uninstall one")
        found[entry.name] = twice if entry.name in found else _load(entry)
    return found


def _load(entry: EntryPoint) -> Plugin:
    """One game that cannot be loaded must not stop the commands that have no need of it."""
    try:
        target = entry.load()
        if isinstance(target, type) and issubclass(target, Plugin):
            return target(entry.name)
        return GameClassPlugin(
            entry.name, GameClass(target, entry.dist.version if entry.dist else "")
        )
    except Exception as error:
        return BrokenPlugin(entry.name, f"{entry.value} raised {described(error)}")


@dataclass(frozen=True)
class BrokenPlugin(Plugin):
    """A game that is registered, and cannot be loaded."""

    cause: str = field(metadata={"commands": ()})

    def play_command(self) -> Callable[..., None]:
        def play(_: Annotated[list[str] | None, typer.Argument(hidden=True)] = None) -> None:
            """This game cannot be loaded. Run it to see why."""
            raise self._missing()

        return play

    def checks(self) -> Iterable[Finding]:
        return [Finding("FAIL", self.name, str(self._missing()))]

    def _missing(self) -> InputError:
        return InputError(f"the game {self.name} cannot be loaded: {self.cause}")
