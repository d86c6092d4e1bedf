"""Which parts of a run are filmed, and how fast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

from tallgrass import InputError
from tallgrass_harness.gold.settings import CHAMPION, HO_OH, RED
from tallgrass_harness.viewer.reel import FRAMES_A_SECOND, Reel, Row

PICTURES_A_SECOND = 30
_REAL_TIME = FRAMES_A_SECOND / PICTURES_A_SECOND
_FASTEST = 12 * _REAL_TIME
_HIGHLIGHT_SECONDS = 240
# In frames: the end of the walk and the speech before a battle, and what follows its last blow.
_LEAD_IN, _LEAD_OUT = 8 * FRAMES_A_SECOND, 30 * FRAMES_A_SECOND
# A catch can take dozens of throws.
_DECISIONS_OF_A_CATCH = 5
_ENDINGS = {CHAMPION: "Champion", RED: "Red is beaten"}


@dataclass(frozen=True)
class Shot:
    # In the game's frames.
    start: int
    end: int
    # The game's frames to one picture.
    stride: float = _REAL_TIME
    caption: str = ""
    # Its part of the highlights' time, beside the others'.
    weight: int = 1

    def frames(self) -> list[int]:
        pictures = max(1, ceil((self.end - self.start) / self.stride))
        return [self.start + int(index * self.stride) for index in range(pictures)]


def whole(reel: Reel) -> list[Shot]:
    """A picture for each second of Gold. Showdown has no clock, and is shown as it is watched."""
    return [Shot(reel.start(1), reel.rows[-1].end, FRAMES_A_SECOND if reel.is_gold else _REAL_TIME)]


def highlights(reel: Reel) -> list[Shot]:
    """No shot is slower than real time, so a run with few milestones gives a shorter film."""
    shots = list(_milestones(reel) if reel.is_gold else _knock_outs(reel))
    if not shots:
        raise InputError(f"{reel.path} has reached no milestone; leave --highlights out")
    pictures, weights = _HIGHLIGHT_SECONDS * PICTURES_A_SECOND, sum(s.weight for s in shots)
    return [_fitted(shot, pictures * shot.weight // weights) for shot in shots]


def _fitted(shot: Shot, pictures: int) -> Shot:
    """A battle that is too long to follow in its time loses its start."""
    start = max(shot.start, shot.end - int(pictures * _FASTEST))
    return replace(shot, start=start, stride=max(_REAL_TIME, (shot.end - start) / max(1, pictures)))


def _knock_outs(reel: Reel) -> Iterator[Shot]:
    for row in reel.rows:
        if row.news:
            caption = "A knock-out" if "knock-out" in row.news else "One is lost"
            yield Shot(reel.start(row.n), row.end, caption=caption)


def _milestones(reel: Reel) -> Iterator[Shot]:
    told, since = {"won", "lost", HO_OH}, 0
    for row in reel.rows:
        for news in row.news:
            if news in told:
                continue
            told.add(news)
            if news == "starter":
                yield _shot(reel, reel.rows[max(0, row.n - 2)], row, "The first Pokémon")
            elif news.startswith("caught "):
                first = max(_opening(reel, row).n, row.n - _DECISIONS_OF_A_CATCH)
                yield _shot(reel, reel.row(first), row, f"{news.removeprefix('caught ')} is caught")
            else:
                yield _victory(reel, row, news, since)
                since = row.n


def _victory(reel: Reel, row: Row, news: str, since: int) -> Shot:
    """Some leaders hand the badge over only later, so go back to the last trainer."""
    fought = (one for one in reversed(reel.rows[since : row.n]) if one.foe == "trainer")
    last = next(fought, row)
    first = _opening(reel, last)
    leader = first.taken.removeprefix("Talk to ").partition(" #")[0]
    caption = _ENDINGS.get(news, news.capitalize())
    if first.taken.startswith("Talk to ") and leader not in caption:
        caption = f"{caption}: {leader} is beaten"
    return replace(_shot(reel, first, last, caption), weight=4 if news in _ENDINGS else 2)


def _opening(reel: Reel, row: Row) -> Row:
    """The decision that led into this one's battle."""
    while row.foe and row.n > 1:
        row = reel.row(row.n - 1)
    return row


def _shot(reel: Reel, first: Row, last: Row, caption: str) -> Shot:
    start = max(reel.start(first.n), first.end - _LEAD_IN)
    return Shot(start, max(start, min(last.end, reel.start(last.n) + _LEAD_OUT)), caption=caption)
