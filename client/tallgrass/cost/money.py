"""Checks and formats amounts of money and of GPU time."""

import math
from collections.abc import Sequence

from tallgrass.protocol.errors import InputError

LIST_USD_PER_MILLION = 0.042
HOW_TO_PRICE = "start the scorer with --gpu-hour-price USD, or set TALLGRASS_GPU_HOUR_PRICE for it"
_MOST_USD = 1e9


def check_usd(amount: float | None, what: str) -> None:
    """Refuse anything but None or a plausible number of dollars. `what` names the flag."""
    if amount is not None and not (type(amount) in (int, float) and 0 <= amount <= _MOST_USD):
        raise InputError(f"{what} takes a number of dollars, 0 or more, not {amount!r}")


def total_of(amounts: Sequence[float | None]) -> float | None:
    """Their sum, if there are any and all are known.

    >>> total_of([1, 2]), total_of([1, None]), total_of([])
    (3, None, None)
    """
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known and len(known) == len(amounts) else None


def list_usd(billed_tokens: float, per_million: float = LIST_USD_PER_MILLION) -> float:
    """What a hosted API would charge for so many tokens."""
    return billed_tokens * per_million / 1e6


def places_for(amount: float) -> int:
    """The decimal places for dollars: two, or enough for three digits below ten cents."""
    return min(8, 2 - math.floor(math.log10(amount))) if 0 < amount < 0.1 else 2


def dollars(amount: float | None, places: int | None = None) -> str:
    """An amount as text.

    >>> dollars(1234.5), dollars(0.000123456), dollars(0), dollars(None)
    ('$1,234.50', '$0.000123', '$0.00', '-')
    """
    return "-" if amount is None else f"${amount:,.{places or places_for(amount)}f}"


def duration(seconds: float) -> str:
    """A time as text, in the unit that suits it.

    >>> duration(0.004), duration(75), duration(750), duration(7500)
    ('0.004 s', '75.0 s', '12.5 min', '2.08 h')
    """
    if seconds < 120:
        return f"{seconds:.{3 if 0 < seconds < 1 else 1}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.2f} h"
