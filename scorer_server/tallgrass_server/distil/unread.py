"""What a student leaves unread, as the games and the caller declare it. By default, nothing.

A small model cannot use prose, and the time that it takes to learn grows with each token. So a
game's run.json can list what to leave out, each as a field's name or as a `Rule`:

    "unread": ["note", {"field": "log", "keep_last": true}, {"text": " [(]tried [0-9]+ times[)]"}]

It can also have the fields of `Wording`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from tokenizers.normalizers import Normalizer

from tallgrass import InputError
from tallgrass.protocol.content import compact, quote
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun, Details
from tallgrass.system.console import printable, progress
from tallgrass_server.distil.examples import fields_in, request_in
from tallgrass_server.distil.normalizer import SYMBOLS, Rule, is_read, make_normalizer
from tallgrass_server.distil.patterns import count_repeats
from tallgrass_server.prompt.identifiers import PREFERENCE
from tallgrass_server.prompt.pieces import question_pieces

# For all games together. These bound the work on each character of a prompt.
_MOST_RULES, _MOST_REPEATS, _LONGEST_RULE = 128, 48, 250
# The compiler names options with these fields.
_RESERVED = ("identifier", "meaning")
_SAMPLED_DECISIONS, _SAMPLED_RUNS = 100, 100
_MOST_QUANTITIES = 16

_Text = Annotated[str, Meta(pattern=r"\A[ -/:-~]{1,30}\Z")]
_Word = Annotated[str, Meta(pattern=r"\A\w{1,30}\Z")]


class _Declaration(Struct, frozen=True):
    unread: Annotated[list[str | Rule], Meta(max_length=_MOST_RULES)] | None = None


class Wording(Struct, frozen=True):
    """Fields of run.json that shape the vocabulary, and leave nothing unread."""

    # Fields that quote the game. The vocabulary gets their words one by one, and so no sentence.
    quoted: frozenset[str] = frozenset()
    # Words whose number is part of a name, as ROOM's is in ROOM 12.
    numbered: Annotated[frozenset[_Word], Meta(max_length=_MOST_RULES)] = frozenset()
    # Texts that make one token with the number after them, as "HP " does in HP 12.
    quantities: Annotated[frozenset[_Text], Meta(max_length=_MOST_QUANTITIES)] = frozenset()


def unread_rules(runs: Sequence[StoredRun], fields: Sequence[str] = ()) -> list[Rule]:
    """The rules for one tokenizer of all these runs, with the caller's `fields` for every game.

    A game's rule is left out if it would take anything from another game's prompts.
    """
    own = [_checked(Rule(name), "--unread") for name in fields]
    by_game = {game: [*own, *rules] for game, rules in _declared(runs).items()}
    rules = list(dict.fromkeys(chain.from_iterable(by_game.values())))
    repeats = sum(count_repeats(rule.text + rule.followed_by) for rule in rules)
    if len(rules) > _MOST_RULES or repeats > _MOST_REPEATS:
        raise InputError(
            f"these runs declare {len(rules)} rules as `unread`, with {repeats} of * and +, and "
            f"{_MOST_RULES} and {_MOST_REPEATS} are the most. --read-all goes without them"
        )
    shared = [rule for rule in rules if all(rule in each for each in by_game.values())]
    kept = _without_clashes([r for r in rules if r != SYMBOLS or r in shared], by_game, runs)
    # With one rule gone, another may meet text that it did not before.
    if set(rules) - {*kept, SYMBOLS} and _without_clashes(kept, by_game, runs) != kept:
        kept = shared
    for game, declared in by_game.items():
        if lost := [_shown(rule) for rule in declared if rule not in kept]:
            remark = f"Not left unread in {game}, since another game reads it: {', '.join(lost)}"
            progress.print(printable(remark), style="yellow")
        elif not declared:
            hint = "--unread FIELD leaves a field out, which trains faster"
            progress.print(printable(f"All of each state of {game} is read. {hint}"))
    return kept


def wording_of(runs: Sequence[StoredRun]) -> Wording:
    each = [run.details.read_as(Wording) for run in runs]
    return Wording(
        frozenset(name for one in each for name in one.quoted),
        frozenset(word for one in each for word in one.numbered),
        frozenset(text for one in each for text in one.quantities),
    )


def undeclared_losses(runs: Sequence[StoredRun], normalizer: Normalizer) -> Iterator[str]:
    """Remarks on the fields that an earlier model's normalizer drops though their game does not."""
    samples = {run.details.game: run for run in runs}
    for game, rules in _declared(runs).items():
        lines = islice(samples[game].decisions(), _SAMPLED_DECISIONS)
        values = {p[-1]: v for line in lines for p, v in fields_in(line.request.state).items()}
        readers = make_normalizer(rules).normalize_str, normalizer.normalize_str
        if lost := [
            name
            for name, value in values.items()
            if [is_read(read(compact({name: value}))) for read in readers] == [True, False]
        ]:
            yield printable(
                f"The model of --from does not read these fields of {game}: {', '.join(lost)}"
            )


def _declared(runs: Sequence[StoredRun]) -> dict[str, list[Rule]]:
    """By game, the rules on which its runs agree. A run with no `unread` has no say."""
    agreed: dict[str, list[Rule]] = {}
    for run in runs:
        if (rules := _rules_in(run.details)) is not None:
            game = run.details.game
            agreed[game] = [rule for rule in agreed.get(game, rules) if rule in rules]
    return {run.details.game: agreed.get(run.details.game, []) for run in runs}


def _rules_in(details: Details) -> list[Rule] | None:
    if (entries := details.read_as(_Declaration).unread) is None:
        return None
    try:
        return [_checked(Rule(e) if isinstance(e, str) else e, "`unread`") for e in entries]
    except InputError as error:
        raise BadRun(f"{details.source} is damaged: {error}") from None


@cache
def _checked(rule: Rule, where: str) -> Rule:
    forms = (
        Rule(rule.field, rule.starts_with, rule.followed_by) if rule.field else SYMBOLS,
        Rule(rule.field, keep_last=True) if rule.field else Rule(text=rule.text),
    )
    try:
        if not (rule.field + rule.starts_with + rule.followed_by + rule.text).isprintable():
            raise InputError("its characters must be printable")
        if rule == Rule() or rule not in forms:
            raise InputError(
                "it must be a field's name; a `field` with `keep_last`, or with `starts_with` and "
                "`followed_by`; a `text`; or `symbols`"
            )
        if len(_shown(rule)) > _LONGEST_RULE:
            raise InputError(f"it is over {_LONGEST_RULE} characters long")
        normalize = make_normalizer([rule]).normalize_str
        if rule.field in _RESERVED or any(normalize(name) != name for name in PREFERENCE):
            raise InputError("it would take away the names by which a model picks an option")
    except InputError as error:
        raise InputError(f"{where} cannot have {quote(rule.field or rule.text)}: {error}") from None
    return rule


def _without_clashes(
    rules: list[Rule], by_game: Mapping[str, list[Rule]], runs: Sequence[StoredRun]
) -> list[Rule]:
    """Less the rules that change a prompt of a game which does not declare them."""
    for game, declared in by_game.items():
        if not (foreign := [rule for rule in rules if rule not in declared]):
            continue
        own = [rule for rule in rules if rule in declared]
        with_own, with_all = make_normalizer(own), make_normalizer(rules)
        for text in _texts([run for run in runs if run.details.game == game]):
            if with_all.normalize_str(text) != (wanted := with_own.normalize_str(text)):
                clashing = [
                    rule
                    for rule in foreign
                    if make_normalizer([*own, rule]).normalize_str(text) != wanted
                ]
                rules = [rule for rule in rules if rule not in (clashing or foreign)]
                foreign = [rule for rule in foreign if rule in rules]
                with_all = make_normalizer(rules)
    return rules


def _texts(runs: Sequence[StoredRun]) -> Iterator[str]:
    """The pieces of their prompts, each once for a run. Of very many runs, it reads a sample."""
    for run in runs[:: 1 + len(runs) // _SAMPLED_RUNS]:
        pieces: dict[str, None] = {}
        for request in map(request_in, run.decisions()):
            pieces[compact(request.state)] = None
            for question in request.questions.values():
                pieces |= dict.fromkeys(question_pieces(question, "A" * question.size))
        yield from pieces


def _shown(rule: Rule) -> str:
    return msgspec.json.encode(rule.field if rule == Rule(rule.field) else rule).decode()
