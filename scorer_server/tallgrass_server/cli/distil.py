"""`tallgrass distil` and `tallgrass train`."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from tallgrass import InputError
from tallgrass.cli.options import AsJson, time_option
from tallgrass.cost.money import check_usd
from tallgrass.protocol.content import quote
from tallgrass.system.console import print_json, printable, progress, results
from tallgrass.system.install import CPU_EXTRA

if TYPE_CHECKING:
    from tallgrass_server.distil.work_folder import Plan

_training = partial(typer.Option, rich_help_panel="Training")
_teacher = partial(typer.Option, rich_help_panel="Teacher")
_reading = partial(typer.Option, rich_help_panel="What the model reads")
_limit = partial(typer.Option, rich_help_panel="When to stop")

_Jobs = Annotated[
    int, typer.Option(min=1, max=256, metavar="N", help="How many runs to read at once.")
]


@dataclass(frozen=True, kw_only=True)
class TrainingFlags:
    """The flags of both commands, named as the fields of a Plan."""

    steps: Annotated[
        int, _training(min=1, metavar="N", help="How many batches to train a model on.")
    ] = 3_000
    batch: Annotated[
        int, _training(min=1, max=2**16, metavar="N", help="Questions in a batch.")
    ] = 32
    seed: Annotated[
        int, _training(min=0, max=2**63, metavar="N", help="The same seed gives the same model.")
    ] = 0
    start: Annotated[
        str | None,
        _training("--from", metavar="MODEL", help="Go on from a model that was distilled."),
    ] = None
    is_large: Annotated[
        bool, _training("--large", help="Six layers, 192 wide, in place of four of 128.")
    ] = False
    device: Annotated[
        str, _training(metavar="NAME", help="Where to train: cpu, cuda or cuda:N.")
    ] = "cpu"
    model: Annotated[
        str | None, _teacher(metavar="NAME", help="The teacher's model, if not its default.")
    ] = None
    variations: Annotated[
        int,
        _teacher(min=0, metavar="N", help="Also ask it about N altered copies of each state."),
    ] = 0
    varied: Annotated[
        list[str] | None,
        _teacher(
            "--vary",
            metavar="GAME=N",
            help="Another number of variations for this game. Repeatable.",
        ),
    ] = None
    unread: Annotated[
        list[str] | None,
        _reading(
            metavar="FIELD",
            help="Leave the field of this name out of every state, which trains faster. A game "
            "can name such fields too; all others are read. Repeatable.",
        ),
    ] = None
    reads_all: Annotated[
        bool, _reading("--read-all", help="Also read what the games say to leave out.")
    ] = False

    def plan(self, teacher: str | None, pace: float) -> "Plan":
        from tallgrass_server.distil.work_folder import Plan

        lists: dict[str, Any] = {
            "unread": self.unread or [],
            "varied": dict(map(_variations_of, self.varied or [])),
        }
        return Plan(teacher=teacher, pace=pace, **asdict(self) | lists)


def _variations_of(text: str) -> tuple[str, int]:
    game, _, count = text.rpartition("=")
    if not (game and count.isdecimal()):
        raise InputError(f"--vary takes a game and a number, as in gold=8; not {quote(text)}")
    return game, int(count)


def distil(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Run folders, or folders of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    flags: TrainingFlags,
    pace: Annotated[
        float, _training(metavar="SHARE", help="The share of the usual learning rate, up to 1.")
    ] = 1.0,
    teacher: Annotated[
        str | None,
        _teacher(
            metavar="SCORER",
            help="Ask this scorer each logged question, and learn its answers and not the logs'.",
        ),
    ] = None,
    jobs: _Jobs = 1,
    as_json: AsJson = False,
) -> None:
    """Train a small model to answer as the players of recorded games did.

    After Ctrl-C or a kill, the same command goes on where it stopped.

    Example: tallgrass distil runs --out my-model
    """
    CPU_EXTRA.require("tallgrass distil")
    from tallgrass_server.distil import model_card, pipeline

    figures = pipeline.distil(folders, out.expanduser(), flags.plan(teacher, pace), jobs)
    if as_json:
        print_json(figures)
    else:
        results.print(model_card.agreement_table(figures))
        results.print(f"\nTo host it: tallgrass serve --model {out}")


def train(
    games: Annotated[
        list[str],
        typer.Argument(
            metavar="GAME...",
            help="What the student plays in each round: a game, in quotes with any flags of "
            "`tallgrass play`. The first decides which round's model is the best.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for games and models.")],
    teacher: Annotated[
        str,
        _teacher(
            metavar="SCORER",
            help="Whom to learn from: a server's address, embedded, or a player with no model, "
            "such as reference.",
        ),
    ],
    flags: TrainingFlags,
    count: Annotated[
        int,
        typer.Option(
            "--games", min=1, metavar="N", help="How many to play of a GAME with no --games."
        ),
    ] = 20,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Of models that win as often, keep the one with the most of this number in its "
            "games' summaries, such as badges.",
        ),
    ] = None,
    teacher_games: Annotated[
        list[str] | None,
        _teacher(
            "--teacher-plays",
            metavar="GAME",
            help="What it plays at the start, in place of each GAME of that name. Repeatable.",
        ),
    ] = None,
    runs: Annotated[
        list[Path] | None,
        _teacher(
            metavar="DIR",
            help="Games that you have, to learn from in place of new ones of its own. Repeatable.",
        ),
    ] = None,
    pace: Annotated[
        float,
        _training(metavar="SHARE", help="Of the usual learning rate, once there is a model."),
    ] = 0.5,
    rounds: Annotated[int, _limit(min=1, metavar="N", help="After so many rounds in all.")] = 3,
    time: Annotated[
        float | None,
        time_option(
            "After this long, such as 30m or 2h.",
            least=0.001,
            most=10**7,
            rich_help_panel="When to stop",
        ),
    ] = None,
    budget: Annotated[
        float | None, _limit(metavar="USD", help="Once the teacher has cost this in all.")
    ] = None,
    jobs: _Jobs = 1,
    as_json: AsJson = False,
) -> None:
    """Train a small model to play, in rounds of playing and being corrected by a teacher.

    The teacher plays first. In each round, the student learns from all games so far, and then plays
    on new seeds. The model that played best is kept in DIR/best. After a limit, Ctrl-C or a kill,
    the same command goes on where it stopped.

    Example: tallgrass train 'showdown --jobs 8' --games 400 --teacher reference --out mine
    """
    CPU_EXTRA.require("tallgrass train")
    from tallgrass_server.distil import model_card
    from tallgrass_server.distil import rounds as loop
    from tallgrass_server.distil.games import Games

    check_usd(budget, "--budget")
    played, own = (
        [Games.parse(text, count) for text in one] for one in (games, teacher_games or ())
    )
    schedule = loop.Schedule(played, own, runs or [], by, rounds, time, budget)
    history, limit = loop.train(out.expanduser(), schedule, flags.plan(teacher, pace), jobs)
    if limit:
        progress.print(f"Stopped, since {limit}", style="yellow")
    best = out / loop.BEST
    if as_json:
        found = {"best": history.best.number, "rounds": msgspec.to_builtins(history.measured)}
        print_json({"model": str(best), **found, "stopped": limit or None})
    else:
        results.print(model_card.rounds_table(history))
        results.print(f"\nTo host the best: tallgrass serve --model {printable(str(best))}")
