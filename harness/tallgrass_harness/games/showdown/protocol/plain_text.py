"""A server's reasons, which can be HTML, as one line of plain words."""

import re
from html.parser import HTMLParser

from tallgrass.system.console import printable

# How a popup is to be shown.
_STYLE = re.compile(r"^(\|(wide|modal)\|)+")
_HTML_FOLLOWS = re.compile(r"\|(?:html|raw)\||^/(?:html|raw) ")
# Without these, an unmarked text such as "/challenge <user>" is no HTML.
_SIGNS_OF_HTML = re.compile(r"</\w+>|<br\b|&#?\w+;", re.IGNORECASE)
_UNSEEN = ("script", "style")
_WITHIN_A_LINE = ("a", "b", "code", "em", "font", "i", "s", "small", "span", "strong", "u")


def plain_text(text: str) -> str:
    """The words of a popup, an error or any other reason, fit for a terminal.

    >>> plain_text("|modal||html|<p>You are <b>locked</b>.</p>Q&amp;A:||later")
    'You are locked. Q&A: later'
    """
    plain, *marked = _HTML_FOLLOWS.split(_STYLE.sub("", text))
    parts = [_words(plain) if _SIGNS_OF_HTML.search(plain) else plain, *map(_words, marked)]
    return printable(" ".join(" ".join(parts).replace("||", " ").split()))


def _words(html: str) -> str:
    parser = _Words()
    # The parser raises on some declarations that start this way.
    parser.feed(html.replace("<![", "&lt;!["))
    parser.close()
    return "".join(parser.parts)


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._is_seen = True

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._is_seen = tag not in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self._is_seen = True
        if tag not in _WITHIN_A_LINE:
            self.parts.append(" ")

    def handle_data(self, data: str) -> None:
        if self._is_seen:
            self.parts.append(data)
