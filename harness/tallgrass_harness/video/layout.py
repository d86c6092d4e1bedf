"""Lays a decision out as one picture, after the viewer's page."""

from collections.abc import Sequence

from PIL import Image, ImageOps

from tallgrass_harness.plugins.panel import Goal, Member, Scene, Side
from tallgrass_harness.video.canvas import (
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
    Canvas,
    wrap,
)
from tallgrass_harness.video.facts import draw_facts
from tallgrass_harness.viewer.catalog import Heading
from tallgrass_harness.viewer.decision import DecisionView
from tallgrass_harness.viewer.facts import Fact
from tallgrass_harness.viewer.log_index import IndexedRow
from tallgrass_harness.viewer.questions import Bar

SIZE = 1280, 720
# How many earlier decisions are listed.
HISTORY, _HISTORY_ABOVE_A_PARTY = 8, 3
# The game's own box. Even, since the encoder keeps one colour for each two by two pixels.
_LEFT, _TOP, _GAME_WIDTH, _GAME_HEIGHT = 24, 56, 640, 576
_BOTTOM, _PADDING = _TOP + _GAME_HEIGHT, 20
# The column beside it.
_X, _END = 700, 1244
_BARS, _BAR_HEIGHT = 5, 46
# As many as there is room for.
_SIDES, _MEMBERS, _BADGES = 2, 6, 16
_RESULT_HEIGHT = 130
_UNSEEN = Member("not seen")


def page(
    view: DecisionView, heading: Heading, history: Sequence[IndexedRow], caption: str
) -> Image.Image:
    """The picture of a decision, with room left for the game's screen if it has one."""
    picture = Image.new("RGB", SIZE, GROUND)
    canvas, scene = Canvas(picture), view.scene
    x = canvas.text(_LEFT, 37, "tallgrass", 22, GREEN)
    x = canvas.text(x + 18, 37, heading.title, 19, width=360)
    canvas.text(x + 18, 37, heading.player, 17, SOFT, 480)
    canvas.text_before(_END + 12, 37, f"Decision {view.n:,}", 19)
    if view.is_plain:
        _facts(canvas, view)
    elif scene.sides:
        _sides(canvas, view)
    elif not caption:
        events = " ".join(event.text for event in view.events)
        for row, line in enumerate(wrap(events, 17, _GAME_WIDTH, 2)):
            canvas.text(_LEFT, 664 + 26 * row, line, 17, SOFT)
    canvas.text(_LEFT, 681, caption, 32, AMBER, _GAME_WIDTH)
    canvas.text(_LEFT, 712, view.ending, 15, AMBER, _GAME_WIDTH)
    _choice(canvas, view)
    if scene.badges or scene.party:
        _history(canvas, history[-_HISTORY_ABOVE_A_PARTY:], 504)
        _party(canvas, scene)
    else:
        _history(canvas, history, _BOTTOM)
    for column, (name, value) in enumerate(view.totals.items()):
        canvas.text(_X + 140 * column, 668, name, 14, SOFT)
        canvas.text(_X + 140 * column, 694, value, 20, width=132)
    return picture


def with_screen(picture: Image.Image, size: tuple[int, int], pixels: bytes) -> Image.Image:
    """A copy of a page, with the game's screen in its box."""
    screen, whole = Image.frombytes("RGBA", size, pixels).convert("RGB"), picture.copy()
    box = _GAME_WIDTH, _GAME_HEIGHT
    whole.paste(ImageOps.pad(screen, box, Image.Resampling.NEAREST, GROUND), (_LEFT, _TOP))
    return whole


def _box(canvas: Canvas, top: int, bottom: int) -> None:
    canvas.box(_X - 12, top, _END - _X + 24, bottom - top, PAPER, LINE)


def _choice(canvas: Canvas, view: DecisionView) -> None:
    _box(canvas, _TOP, 416)
    asked = view.questions[0]
    goal = view.scene.goal or Goal("", asked.instructions)
    start = canvas.text_before(_END, 82, view.place, 15, SOFT, 300)
    canvas.text(_X, 82, goal.title, 15, SOFT, start - _X - 16)
    for row, line in enumerate(wrap(goal.text, 19, _END - _X, 2)):
        canvas.text(_X, 109 + 26 * row, line, 19)
    canvas.text(_X, 162, view.override, 15, AMBER, _END - _X)
    bars = asked.bars[:_BARS]
    if all(bar.label != view.taken for bar in bars):
        bars[-1:] = [bar for bar in asked.bars if bar.label == view.taken]
    for row, bar in enumerate(bars):
        _bar(canvas, 176 + _BAR_HEIGHT * row, bar, is_taken=bar.label == view.taken)


def _bar(canvas: Canvas, y: int, bar: Bar, *, is_taken: bool) -> None:
    if is_taken:
        canvas.box(_X - 6, y - 2, _END - _X + 12, _BAR_HEIGHT - 2, PAPER, GREEN)
    x = canvas.text(_X + 2, y + 19, bar.label, 17, INK if is_taken else SOFT, 400)
    if bar.votes:
        x = canvas.text(x + 10, y + 19, bar.votes, 14, GREEN if is_taken else SOFT)
    canvas.text_before(_END - 2, y + 19, bar.buttons or bar.description, 14, SOFT, _END - x - 20)
    share = bar.share
    canvas.meter(_X + 2, y + 27, _END - _X - 70, 8, share or 0, GREEN if is_taken else IDLE)
    canvas.text_before(_END - 2, y + 37, "–" if share is None else f"{share:.1%}", 15)


def _history(canvas: Canvas, rows: Sequence[IndexedRow], bottom: int) -> None:
    _box(canvas, 424, bottom)
    for index, row in enumerate(reversed(rows)):
        y = 448 + 22 * index
        canvas.text_before(_X + 44, y, f"{row.n:,}", 15, SOFT)
        x = canvas.text(_X + 56, y, row.taken, 15, width=300)
        canvas.text_before(_END, y, row.entry.place, 14, SOFT, _END - x - 16)


def _party(canvas: Canvas, scene: Scene) -> None:
    _box(canvas, 512, _BOTTOM)
    if badges := scene.badges:
        for index in range(badges.total if badges.total <= _BADGES else 0):
            canvas.box(_X + 22 * index, 524, 16, 16, AMBER if index < badges.held else RAISED)
        canvas.text_before(_END, 538, f"{badges.held} of {badges.total} {badges.name}", 16)
    _members(canvas, _X, 568, _END - _X, scene.party)


def _members(canvas: Canvas, x: int, y: int, width: int, members: Sequence[Member]) -> None:
    """Draw names and health bars, in two columns."""
    column = (width - 24) // 2
    for index, member in enumerate(members[:_MEMBERS]):
        left, baseline = x + (index % 2) * (column + 24), y + 25 * (index // 2)
        is_faint = member.health == 0 or member is _UNSEEN
        end = canvas.text(left, baseline, member.name, 15, SOFT if is_faint else INK, 140)
        canvas.text(end + 8, baseline, member.rank, 14, SOFT)
        if member.health is not None:
            canvas.meter(
                left + column - 70,
                baseline - 9,
                70,
                8,
                member.health,
                _health_colour(member.health),
            )


def _facts(canvas: Canvas, view: DecisionView) -> None:
    canvas.box(_LEFT, _TOP, _GAME_WIDTH, _GAME_HEIGHT, PAPER, LINE)
    x, width = _LEFT + _PADDING, _GAME_WIDTH - 2 * _PADDING
    top, end = _TOP + _PADDING, _BOTTOM - _PADDING - (_RESULT_HEIGHT if view.events else 0)
    draw_facts(canvas, view.facts, x, top, width, end - top)
    if view.events:
        canvas.box(x, end + 4, width, 1, LINE)
        canvas.text(x, end + 28, "Result", 15, SOFT)
        draw_facts(canvas, Fact("fields", "", view.events), x, end + 34, width, _RESULT_HEIGHT - 24)


def _sides(canvas: Canvas, view: DecisionView) -> None:
    canvas.box(_LEFT, _TOP, _GAME_WIDTH, _GAME_HEIGHT, PAPER, LINE)
    for index, side in enumerate(view.scene.sides[:_SIDES]):
        _side(canvas, _TOP + 30 + 200 * index, side)
    width = _GAME_WIDTH - 2 * _PADDING
    lines = [line for event in view.events for line in wrap(event.text, 16, width, 3)]
    for row, line in enumerate(lines[:6]):
        canvas.text(_LEFT + _PADDING, 490 + 25 * row, line, 16, SOFT)


def _side(canvas: Canvas, y: int, side: Side) -> None:
    x, end = _LEFT + _PADDING, _LEFT + _GAME_WIDTH - _PADDING
    canvas.text(x, y, side.title, 15, SOFT)
    canvas.text_before(end, y, side.note, 15, SOFT, 480)
    if active := side.active:
        start = canvas.text(x, y + 38, active.name, 28, width=340) + 14
        about = " · ".join(filter(None, [active.rank, active.note]))
        canvas.text(start, y + 38, about, 16, SOFT, end - start)
    if active and (health := active.health) is not None:
        canvas.meter(x, y + 52, end - x - 64, 14, health, _health_colour(health))
        canvas.text_before(end, y + 66, f"{health:.0%}", 18)
    unseen = [_UNSEEN] * min(side.unseen, _MEMBERS)
    _members(canvas, x, y + 98, end - x, [*side.bench, *unseen])


def _health_colour(health: float) -> str:
    return GREEN if health > 0.5 else AMBER if health > 0.2 else RED
