"""What is trained on and what is held out."""

import hashlib
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tallgrass import InputError
from tallgrass._cli.console import printable
from tallgrass._stored import DECISIONS, StoredRun
from tallgrass_server.distil.examples import Answers, Example, examples_in

_HELD_OUT_SHARE = 0.1
FEWEST = 200
# These say how a game is worded. Other versions, such as the scorer's, leave its states alone.
_WORDING = ("gold", "walkthrough")


@dataclass(frozen=True)
class Corpus:
    training: Sequence[Example]
    held_out: Sequence[Example]
    repeats: int


def gather(
    runs: Sequence[StoredRun],
    answers: Callable[[StoredRun], Iterable[Answers]],
    seed: int,
    skim: Callable[[str], str] = str,
) -> Corpus:
    """A held-out question that was also met in training is dropped, as it would prove nothing."""
    held = _held_out(runs, seed)
    sides: tuple[list[Example], list[Example]] = [], []
    met, repeats = set[bytes](), 0
    for run in sorted(runs, key=lambda run: _game(run) in held):
        game = _game(run)
        with run.checked():
            for line, given in zip(run.decisions(), answers(run), strict=False):
                for example in examples_in(line, given, game[0]):
                    text = skim(example.state + example.question).encode()
                    if (digest := hashlib.blake2b(text, digest_size=12).digest()) in met:
                        repeats += 1
                    else:
                        met.add(digest)
                        sides[game in held].append(example)
    if len(sides[0]) < FEWEST or not sides[1]:
        raise InputError(
            f"too little to learn from: {len(sides[0]):,} distinct questions to train on and "
            f"{len(sides[1]):,} to hold out, where {FEWEST} and 1 are the least. Play more games"
        )
    return Corpus(*sides, repeats)


def remarks(runs: Sequence[StoredRun]) -> Iterator[str]:
    """What the user should know of these logs, though they can be used."""
    versions: dict[str, set[str]] = {}
    for run in runs:
        with run.checked():
            for setup in run.setups:
                for name in set(_WORDING) & set(setup["versions"]):
                    versions.setdefault(name, set()).add(str(setup["versions"][name]))
        with (run.path / DECISIONS).open("rb") as log:
            log.seek(max(0, log.seek(0, 2) - 1))
            if log.read(1) not in (b"", b"\n"):
                yield f"The last line of {run.path / DECISIONS} is half written, and is left out"
    for name, found in sorted(versions.items()):
        if len(found) > 1:
            yield printable(
                f"These runs are from several versions of {name} ({', '.join(sorted(found))}), "
                "which word states differently. The model has to learn each, and plays only one"
            )


def _game(run: StoredRun) -> tuple[str, int]:
    """Runs on one seed start alike, and a branch copies its source, so they count as one game."""
    with run.checked():
        return str(run.details["game"]), int(run.details["seed"])


def _held_out(runs: Sequence[StoredRun], seed: int) -> set[tuple[str, int]]:
    """Each game draws its own lot, so that adding games rarely moves one to the other side."""
    games, held = sorted(set(map(_game, runs))), set[tuple[str, int]]()
    for name in dict(games):
        own = [game for game in games if game[0] == name]
        if len(own) < 2:
            raise InputError(
                f"too little to learn from: all runs of {printable(name)} are on one seed, and "
                "whole games are held out. Play another, with --seed"
            )
        lots = {game: random.Random(f"held out {seed} {game}").random() for game in own}
        ranked = sorted(own, key=lots.__getitem__)
        # Among few games, the lots alone could hold out none, or most.
        drawn = (game for game in ranked[: len(own) // 5] if lots[game] < _HELD_OUT_SHARE)
        held.update(ranked[:1], drawn)
    return held
