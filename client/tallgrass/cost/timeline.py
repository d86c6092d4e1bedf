"""A statement's time range in equal steps, for charts."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from tallgrass.cost.statement import HOUR, MINUTE, Period, Row, Statement, add_periods, add_rows
from tallgrass.cost.times import format_time

_FEWEST_STEPS, _MOST_STEPS = 12, 72
_DAY = 24 * HOUR
# How long a step can be, and how its time is written.
_SIZES = {
    "minute": (MINUTE, "%H:%M"),
    "5 minutes": (5 * MINUTE, "%H:%M"),
    "30 minutes": (30 * MINUTE, "%d %b %H:%M"),
    "hour": (HOUR, "%d %b %H:%M"),
    "6 hours": (6 * HOUR, "%d %b %H:%M"),
    "day": (_DAY, "%d %b"),
    "30 days": (30 * _DAY, "%d %b %Y"),
}


class Step(NamedTuple):
    """One step: its start as text, the whole GPU in it, and the sum of its rows."""

    label: str
    gpu: Period
    row: Row


class Timeline:
    """The shortest steps that fit. The statement must have periods, and any rows be by minute."""

    def __init__(self, statement: Statement) -> None:
        self._periods, self._rows = statement.periods, statement.rows
        self._first, self._last = self._periods[0].start, self._periods[-1].start
        is_hourly = any(max(one.up_seconds, one.down_seconds) > MINUTE for one in self._periods)
        fitting = (
            name
            for name, (size, _) in _SIZES.items()
            if (self._last - self._first) / size < _MOST_STEPS and (size >= HOUR or not is_hourly)
        )
        # Such as "5 minutes".
        self.step = next(fitting, "30 days")

    def __iter__(self) -> Iterator[Step]:
        size, form = _SIZES[self.step]
        periods: dict[int, list[Period]] = defaultdict(list)
        for period in self._periods:
            periods[period.start // size].append(period)
        rows: dict[int, list[Row]] = defaultdict(list)
        for row in self._rows:
            rows[int(datetime.fromisoformat(f"{row.names[0]}Z").timestamp()) // size].append(row)
        end = self._last // size + 1
        for n in range(min(self._first // size, end - _FEWEST_STEPS), end):
            yield Step(format_time(n * size, form), add_periods(periods[n]), add_rows(rows[n]))
