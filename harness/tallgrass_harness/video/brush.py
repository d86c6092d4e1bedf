"""Text and bars on a picture, in the viewer's colours."""

from functools import cache

from noto_cjk_sans_otc import FONT_PATH
from PIL import Image, ImageDraw, ImageFont

GROUND, PAPER, RAISED, LINE = "#0f1412", "#18201d", "#222d29", "#2e3b36"
INK, SOFT, IDLE = "#e8efeb", "#98a8a0", "#55675f"
GREEN, AMBER, RED = "#4cc98a", "#f0bd4c", "#f0766a"
# The collection's Korean face, which has Latin letters and arrows too.
_FACE = 1
# More than fits on any line.
_MOST_CHARACTERS = 200


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(FONT_PATH), size, _FACE, layout_engine=ImageFont.Layout.BASIC)


def fit(text: str, size: int, width: float) -> str:
    """On one line, and cut short if it is wider than this."""
    line = " ".join(text.split())[:_MOST_CHARACTERS]
    if (length := font(size).getlength(line)) <= width:
        return line
    line = line[: max(0, int(len(line) * width / length))]
    while line and font(size).getlength(f"{line}…") > width:
        line = line[:-1]
    return f"{line.rstrip()}…" if line else ""


def wrap(text: str, size: int, width: float, most: int) -> list[str]:
    """The last line is cut short."""
    words, lines = text.split(), list[str]()
    while words and len(lines) < most - 1:
        count = 1
        while count < len(words) and font(size).getlength(" ".join(words[: count + 1])) <= width:
            count += 1
        lines.append(fit(" ".join(words[:count]), size, width))
        del words[:count]
    return [*lines, fit(" ".join(words), size, width)] if words else lines


class Brush:
    def __init__(self, picture: Image.Image) -> None:
        self._draw = ImageDraw.Draw(picture)

    def text(
        self, x: float, y: float, text: str, size: int, colour: str = INK, width: float = 10_000
    ) -> float:
        """On the baseline y. Gives where it ends."""
        line = fit(text, size, width)
        self._draw.text((x, y), line, colour, font(size), anchor="ls")
        return x + font(size).getlength(line)

    def text_before(
        self, x: float, y: float, text: str, size: int, colour: str = INK, width: float = 10_000
    ) -> float:
        """It ends at x. Gives where it starts."""
        start = x - font(size).getlength(line := fit(text, size, width))
        self.text(start, y, line, size, colour)
        return start

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, edge: str | None = None
    ) -> None:
        radius = min(8, height / 2, width / 2)
        self._draw.rounded_rectangle((x, y, x + width, y + height), radius, fill, edge)

    def meter(
        self, x: float, y: float, width: float, height: float, share: float, fill: str
    ) -> None:
        self.box(x, y, width, height, RAISED)
        if (filled := width * min(1, share)) >= 1:
            self.box(x, y, filled, height, fill)
