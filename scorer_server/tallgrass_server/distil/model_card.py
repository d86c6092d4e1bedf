"""The model card, which says what the model is and what it is not."""

from collections.abc import Mapping, Sequence
from typing import Any

from tallgrass.system.console import printable
from tallgrass_server.distil.history import History, Result

CARD = "README.md"

_CARD = """\
---
library_name: transformers
tags: [tallgrass]
---

# A distilled player

A Llama of {parameters:,} parameters, trained by `tallgrass {command}` to imitate
{teachers} in {games}. It is no general model: it writes no text, and its answers to any other
request mean nothing. How it plays says nothing about Bobcat's strength.

    tallgrass serve --model THIS_FOLDER

Starting from {start}, it had {steps:,} steps of {batch:,} with seed {seed}, on
{questions:,} distinct questions. The temperature of {temperature:.2f} that fits the held-out games
best is in its weights.

On those games, this is how often its first choice is its teacher's. That is no win rate.

{table}
"""
_ROUNDS = """
## Its rounds

Each round's model went on from the last, and then played on seeds that none had learnt from. This
is round {best}'s. It was chosen by these games, so measure it again on other seeds.

{table}
"""


def card(figures: Mapping[str, Any], command: str = "distil") -> str:
    teachers, games = (printable(" and ".join(figures[name])) for name in ("teachers", "games"))
    words = {"teachers": teachers, "games": games, "table": agreement_table(figures)}
    words |= {"start": printable(figures["from"] or "nothing"), "command": command}
    return _CARD.format_map({**figures, **words})


def card_with_rounds(history: History) -> str:
    """The card of the best round's model."""
    rounds = _ROUNDS.format(best=history.best.number, table=rounds_table(history))
    return card(history.best.figures, "train") + rounds


def agreement_table(figures: Mapping[str, Any]) -> str:
    rows = [
        [kind, f"{one['questions']:,}", f"{one['agreement']:.1%}", f"{one['chance']:.1%}"]
        for kind, one in figures["held_out"].items()
    ]
    return _table(["Question", "Held out", "Agreement", "By chance"], rows)


def rounds_table(history: History) -> str:
    rows = [
        [
            f"{one.number}{' (best)' * (one is history.best)}",
            f"{one.figures['questions']:,}",
            f"{one.figures['steps']:,} of {one.figures['batch']:,}",
            str(one.first_seed),
            *map(result_in_words, one.results),
        ]
        for one in history.measured
    ]
    games = [result.game for result in history.best.results]
    return _table(["Round", "Questions", "Steps", "First seed", *games], rows)


def result_in_words(result: Result) -> str:
    mean = "" if result.mean is None else f", {result.by} {result.mean:,.4g}"
    return f"won {result.won:,} of {result.games:,}{mean}"


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Markdown, with all columns but the first to the right."""
    cells = [list(map(printable, row)) for row in (heads, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    head, *body = (
        f"| {' | '.join([name.ljust(first), *map(str.rjust, others, widths)])} |"
        for name, *others in cells
    )
    rule = "|".join(["", "-" * (first + 2), *("-" * (width + 1) + ":" for width in widths), ""])
    return "\n".join([head, rule, *body])
