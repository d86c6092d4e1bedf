"""Formats numbers and settings for a report's cells and sentences."""

from collections.abc import Mapping


def number(figure: float | None, pattern: str = "", *, missing: str = "-") -> str:
    """A figure in a format pattern. With none, it is a count or a mean of counts.

    >>> number(2614.5), number(3000), number(None), number(7, ".1f")
    ('2,614.5', '3,000', '-', '7.0')
    """
    if figure is None:
        return missing
    return format(figure, pattern) if pattern else f"{figure:,.1f}".removesuffix(".0")


def interval_text(interval: tuple[float, float] | None, pattern: str) -> str:
    """An interval's ends, with one percent sign at most. Empty if there is none."""
    if not interval:
        return ""
    return f"{format(interval[0], pattern).removesuffix('%')} to {interval[1]:{pattern}}"


def with_interval(
    figure: float | None, interval: tuple[float, float] | None, pattern: str = ".1%"
) -> str:
    """A figure, and its interval if it has one.

    >>> with_interval(0.4, (0.25, 0.5)), with_interval(2, None, ".2f")
    ('40.0% (25.0 to 50.0%)', '2.00')
    """
    return number(figure, pattern) + (f" ({interval_text(interval, pattern)})" if interval else "")


def rounded(count: float) -> str:
    """A count in full, or in millions once it has eight digits.

    >>> rounded(9_999_999), rounded(12_345_678)
    ('9,999,999', '12.3 M')
    """
    return number(count) if count < 10**7 else f"{number(count / 1e6)} M"


def counted(count: float, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "game"), counted(2500, "game")
    ('1 game', '2,500 games')
    """
    return f"{number(count)} {noun}{'s' * (count != 1)}"


def listed(values: Mapping[str, object]) -> str:
    """Names with their values, less those that have none.

    >>> listed({"rules": False, "noise": 0.1, "model": ""})
    'rules off, noise 0.1'
    """
    words = {k: ("off", "on")[v] if isinstance(v, bool) else v for k, v in values.items()}
    return ", ".join(f"{name} {word}" for name, word in words.items() if word not in ("", None))
