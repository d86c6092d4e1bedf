"""Checks a run's log by playing it again."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain, repeat
from threading import Event
from typing import Any

from tallgrass import InputError, TallgrassError
from tallgrass.runs.reader import DECISIONS, SUMMARY, StoredRun, read_log
from tallgrass.runs.records import Details, Line
from tallgrass.system.console import progress
from tallgrass_harness.game import Decision, Outcome, WithDefaults
from tallgrass_harness.plugins.plugin import Plugin
from tallgrass_harness.policy import carry_out, choose, mistakes
from tallgrass_harness.runs.documents import as_json

_SECONDS_BETWEEN_LINES = 3
# The outcomes that only a game can give.
_CLAIMS = ("finished", "won", "lost", "tied")
_SHOWN_CHARACTERS = 80


class Mismatch(TallgrassError):
    """The log is not what the game gives."""

    def __init__(self, run: StoredRun, number: int | None, problem: str) -> None:
        where = f"{run.path / DECISIONS}, line {number}," if number else run.path / SUMMARY
        super().__init__(f"{where} is wrong: {problem}")


def verify(run: StoredRun, plugin: Plugin) -> str:
    """Check as much of a run as its versions allow, and say what was confirmed."""
    if plugin.is_live(run.details):
        raise InputError(f"{run.path} was played on a server, whose dice cannot be thrown again")
    plugin.require("tallgrass replay --verify")
    with (
        plugin.reopen([run], Event()) as make,
        closing(WithDefaults(make(plugin.details_to_verify(run.details)))) as game,
    ):
        others, first = _other_versions(run.details, game), next(run.decisions(), None)
        if others and first and first.has_checks:
            if (count := plugin.verify_hashes(run)) is None:
                count = _take_again(run, game, plugin, with_states=False)
            return (
                f"Verified {count:,} decisions by their hashes. Their states were not checked, "
                f"since they are from other versions: {others}."
            )
        try:
            count = _take_again(run, game, plugin, with_states=True)
        except Mismatch as error:
            error.args = (f"{error}{f'. It is from other versions: {others}' * bool(others)}",)
            raise
    return f"Verified {count:,} decisions: each state, choice and result is the game's."


def numbered_lines(run: StoredRun) -> Iterator[Line]:
    """A run's decisions, checked to be in order, with a line of progress now and then."""
    shown = time.monotonic()
    for number, line in enumerate(run.decisions(), 1):
        compare(run, number, line.json, {"n": number})
        yield line
        if time.monotonic() > shown + _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            progress.print(f"{number:,} decisions hold")


def check_summary(run: StoredRun, facts: Mapping[str, Any]) -> None:
    """Compare these with the summary, unless a crash left that with only what was last seen."""
    if run.summary and not run.summary.crashed:
        compare(run, None, run.summary.json, facts)


def compare(
    run: StoredRun, number: int | None, logged: Mapping[str, Any], found: Mapping[str, Any]
) -> None:
    """Raise a Mismatch unless each field that was found has its logged value."""
    for name, value in as_json(found).items():
        if logged.get(name) != value:
            path, has, gives = _difference([name], logged.get(name), value)
            problem = f"it has {_short(has)} for {' > '.join(path)}, where the game gives"
            raise Mismatch(run, number, f"{problem} {_short(gives)}")


def _other_versions(details: Details, game: WithDefaults) -> str:
    """The run's versions that are not this game's. Its states may then be worded otherwise."""
    ours = game.details().get("versions", {})
    theirs = {(name, setup.versions.get(name)) for setup in details.setups for name in ours}
    return ", ".join(
        sorted(f"{name} {v or 'unnumbered'}" for name, v in theirs if v != str(ours[name]))
    )


def _take_again(run: StoredRun, game: WithDefaults, plugin: Plugin, *, with_states: bool) -> int:
    """Take each logged option, and check all that the game gives. Gives how many there were."""
    logs: dict[str, Iterator[Mapping[str, Any]]] = {}
    number = 0
    for number, line in enumerate(numbered_lines(run), 1):
        if isinstance(decision := game.next(), Outcome):
            raise Mismatch(run, number, "the game is over by then")
        if with_states:
            _check_asked(run, decision, line)
        if not decision.option(line.taken):
            raise Mismatch(run, number, f"the game does not offer {line.taken!r}")
        for name, side in decision.side_questions.items():
            if name in line.answers and line.choices[name] not in side.question.options:
                raise Mismatch(run, number, f"the game does not offer {line.choices[name]!r}")
        effect = carry_out(game, decision, line.taken, line.choices)
        if not (with_states or effect.checks):
            raise Mismatch(run, number, "it has hashes that this version of the game lacks")
        results = {"result": effect.result} if with_states else {}
        compare(run, number, line.json, effect.checks | results)
        for name, record in effect.logs.items():
            if name not in logs:
                logs[name] = chain(read_log(run.path / name, dict[str, Any]), repeat({}))
            compare(run, number, {name: next(logs[name])}, {name: {"n": number, **record}})
    ending = game.next()
    facts = {k: v for k, v in game.summary().items() if k not in plugin.unverified_fields}
    if run.outcome in _CLAIMS:
        facts["outcome"] = ending.name if isinstance(ending, Outcome) else "not over"
    check_summary(run, {"decisions": number, **facts})
    return number


def _check_asked(run: StoredRun, decision: Decision[Any], line: Line) -> None:
    """Check a line's request, and that its answers lead to the option that it took."""
    details, request = run.details, decision.request()
    asked = {"kind": decision.kind, "request": line.request_json | request.to_json()}
    compare(run, line.n, line.json, asked | {"buttons": decision.buttons() or None})
    # What a branch has taken over from another run may have been played under other settings.
    if details.branched_from and line.n <= details.branched_from.after:
        return
    if any(ballot.keys() != {o.label for o in decision.options} for ballot in line.ballots):
        raise Mismatch(run, line.n, "its answers are to other options than the game's")
    settings = details.setup_at(line.n).settings
    noise = mistakes(decision, request, line.ballots, settings, details.seed, line.n)
    chosen = choose(decision, line.ballots, noise)
    found = {"noise": noise or None, "taken": chosen.label, "rule": chosen.rule}
    compare(run, line.n, line.json, found)


def _difference(path: list[str], one: Any, other: Any) -> tuple[list[str], Any, Any]:
    if isinstance(one, list) and isinstance(other, list):
        one, other = (dict(enumerate(items, 1)) for items in (one, other))
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return path, one, other
    keys: Iterable[Any] = one | other
    key = next((key for key in keys if one.get(key) != other.get(key)), None)
    return (
        (path, one, other)
        if key is None
        else _difference([*path, str(key)], one.get(key), other.get(key))
    )


def _short(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
