"""The viewer's page as one picture."""

from collections.abc import Mapping, Sequence

from PIL import Image

from tallgrass_harness.video.brush import (
    AMBER,
    GREEN,
    GROUND,
    IDLE,
    INK,
    LINE,
    PAPER,
    RAISED,
    RED,
    SOFT,
    Brush,
    wrap,
)
from tallgrass_harness.viewer.answers import Bar
from tallgrass_harness.viewer.moment import Moment
from tallgrass_harness.viewer.reading import Mon, Side
from tallgrass_harness.viewer.reel import Row
from tallgrass_harness.viewer.screens import HEIGHT, WIDTH

SIZE = 1280, 720
HISTORY = 8
_HISTORY_IN_GOLD = 3
_SCALE = 4
# Even, since the encoder keeps one colour for each two by two pixels.
_SCREEN_AT = _LEFT, _TOP = 24, 56
_GAME_WIDTH, _GAME_HEIGHT = WIDTH * _SCALE, HEIGHT * _SCALE
_X, _END = 700, 1244
_BARS, _BAR_HEIGHT, _BADGES = 5, 46, 16


def page(
    moment: Moment, heading: Mapping[str, str], history: Sequence[Row], caption: str
) -> Image.Image:
    """All but Gold's screen."""
    picture = Image.new("RGB", SIZE, GROUND)
    brush = Brush(picture)
    x = brush.text(_LEFT, 37, "tallgrass", 22, GREEN)
    x = brush.text(x + 18, 37, heading["title"], 19, width=360)
    brush.text(x + 18, 37, heading["player"], 17, SOFT, 480)
    brush.text_before(_END + 12, 37, f"Decision {moment.n:,}", 19)
    if moment.sides:
        _battle(brush, moment)
    if caption:
        brush.text(_LEFT, 681, caption, 32, AMBER, _GAME_WIDTH)
    elif not moment.sides:
        for row, line in enumerate(wrap(" ".join(moment.told), 17, _GAME_WIDTH, 2)):
            brush.text(_LEFT, 664 + 26 * row, line, 17, SOFT)
    _choice(brush, moment)
    if moment.badges is None:
        _history(brush, history, _TOP + _GAME_HEIGHT)
    else:
        _history(brush, history[-_HISTORY_IN_GOLD:], 504)
        _team(brush, moment.badges, moment.party)
    for column, (name, value) in enumerate(moment.totals.items()):
        brush.text(_X + 140 * column, 668, name, 14, SOFT)
        brush.text(_X + 140 * column, 694, value, 20, width=132)
    return picture


def show_screen(picture: Image.Image, screen: bytes) -> None:
    small = Image.frombytes("RGBA", (WIDTH, HEIGHT), screen).convert("RGB")
    picture.paste(small.resize((_GAME_WIDTH, _GAME_HEIGHT), Image.Resampling.NEAREST), _SCREEN_AT)


def _panel(brush: Brush, top: int, bottom: int) -> None:
    brush.box(_X - 12, top, _END - _X + 24, bottom - top, PAPER, LINE)


def _choice(brush: Brush, moment: Moment) -> None:
    _panel(brush, _TOP, 416)
    asked = moment.questions[0]
    step = moment.state.get("walkthrough", {"chapter": "", "goal": asked["instructions"]})
    start = brush.text_before(_END, 82, moment.place, 15, SOFT, 300)
    brush.text(_X, 82, step["chapter"], 15, SOFT, start - _X - 16)
    for row, line in enumerate(wrap(step["goal"], 19, _END - _X, 2)):
        brush.text(_X, 109 + 26 * row, line, 19)
    brush.text(_X, 162, moment.override, 15, AMBER, _END - _X)
    bars = asked["bars"][:_BARS]
    if all(bar["label"] != moment.taken for bar in bars):
        bars[-1:] = [bar for bar in asked["bars"] if bar["label"] == moment.taken]
    for row, bar in enumerate(bars):
        _bar(brush, 176 + _BAR_HEIGHT * row, bar, is_taken=bar["label"] == moment.taken)


def _bar(brush: Brush, y: int, bar: Bar, *, is_taken: bool) -> None:
    if is_taken:
        brush.box(_X - 6, y - 2, _END - _X + 12, _BAR_HEIGHT - 2, PAPER, GREEN)
    x = brush.text(_X + 2, y + 19, bar["label"], 17, INK if is_taken else SOFT, 400)
    brush.text_before(_END - 2, y + 19, bar["buttons"] or bar["about"], 14, SOFT, _END - x - 20)
    share = bar["share"]
    brush.meter(_X + 2, y + 27, _END - _X - 70, 8, share or 0, GREEN if is_taken else IDLE)
    brush.text_before(_END - 2, y + 37, "–" if share is None else f"{share:.1%}", 15)


def _history(brush: Brush, rows: Sequence[Row], bottom: int) -> None:
    _panel(brush, 424, bottom)
    for index, row in enumerate(reversed(rows)):
        y = 448 + 22 * index
        brush.text_before(_X + 44, y, f"{row.n:,}", 15, SOFT)
        x = brush.text(_X + 56, y, row.taken, 15, width=300)
        brush.text_before(_END, y, row.place, 14, SOFT, _END - x - 16)


def _team(brush: Brush, badges: int, party: Sequence[Mon]) -> None:
    _panel(brush, 512, _TOP + _GAME_HEIGHT)
    for index in range(_BADGES):
        brush.box(_X + 22 * index, 524, 16, 16, AMBER if index < badges else RAISED)
    brush.text_before(_END, 538, f"{badges} of {_BADGES} badges", 16)
    _mons(brush, _X, 568, _END - _X, party)


def _mons(brush: Brush, x: int, y: int, width: int, mons: Sequence[Mon]) -> None:
    """In two columns."""
    column = (width - 24) // 2
    for index, mon in enumerate(mons):
        left, baseline = x + (index % 2) * (column + 24), y + 25 * (index // 2)
        end = brush.text(left, baseline, mon["name"], 15, INK if mon["health"] else SOFT, 140)
        if mon["level"]:
            brush.text(end + 8, baseline, f"Lv {mon['level']}", 14, SOFT)
        if mon["health"] is not None:
            brush.meter(left + column - 70, baseline - 9, 70, 8, mon["health"], _hue(mon["health"]))


def _battle(brush: Brush, moment: Moment) -> None:
    brush.box(_LEFT, _TOP, _GAME_WIDTH, _GAME_HEIGHT, PAPER, LINE)
    for index, side in enumerate(moment.sides):
        _side(brush, _TOP + 30 + 200 * index, side)
    lines = [line for text in moment.told for line in wrap(text, 16, _GAME_WIDTH - 40, 3)]
    for row, line in enumerate(lines[:6]):
        brush.text(_LEFT + 20, 490 + 25 * row, line, 16, SOFT)


def _side(brush: Brush, y: int, side: Side) -> None:
    x, end = _LEFT + 20, _LEFT + _GAME_WIDTH - 20
    brush.text(x, y, side["title"], 15, SOFT)
    brush.text_before(end, y, side["conditions"], 15, SOFT, 480)
    if active := side["active"]:
        health, level = active["health"] or 0, active["level"] and f"Lv {active['level']}"
        start = brush.text(x, y + 38, active["name"], 28, width=340) + 14
        about = " · ".join(filter(None, [level or "", side["types"], active["note"]]))
        brush.text(start, y + 38, about, 16, SOFT, end - start)
        brush.meter(x, y + 52, end - x - 64, 14, health, _hue(health))
        brush.text_before(end, y + 66, f"{health:.0%}", 18)
    unseen = [Mon(name="not seen", level=None, health=None, note="")] * side["unseen"]
    _mons(brush, x, y + 98, end - x, [*side["bench"], *unseen][:6])


def _hue(health: float) -> str:
    return GREEN if health > 0.5 else AMBER if health > 0.2 else RED
