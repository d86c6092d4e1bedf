"""Keeps users' text as text in a CSV file."""

import re

# What a spreadsheet would take for a formula, a number, a date, a time or a truth value.
_NO_TEXT = re.compile(
    r"[\W\d]|(true|false)\s*$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]*\d\s*$",
    re.IGNORECASE,
)


def as_text(name: str) -> str:
    """A name as a CSV cell that no spreadsheet takes for a formula, a number or a date.

    >>> print(*map(as_text, ["gold-1", "=A1", "007", "MARCH1", "true", "marble", "포켓몬"]))
    gold-1 '=A1 '007 'MARCH1 'true marble 포켓몬
    """
    return f"'{name}" if _NO_TEXT.match(name) else name
