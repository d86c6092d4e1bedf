"""Decides what a step's rates count, and over which time.

Counting whole answers between two times is far out when few come, or all come at once. So each
request is spread evenly over its turn, from when it was due until the next one was, and a stretch
of time counts the part of each turn that lies in it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import NamedTuple

from tallgrass.loadtest.driver import OK, UNFINISHED, Load, Sample

_INSTANT = 1e-6


class _Turn(NamedTuple):
    start: float
    end: float
    # How much of the request each second of the turn counts for.
    per_s: float
    sample: Sample


@dataclass(frozen=True)
class Stretch:
    """Some time, with the part of each request that it counts."""

    seconds: float
    parts: list[tuple[float, Sample]]

    def rate(self, amount: Callable[[Sample], float] = lambda _: 1) -> float:
        """How much of something there is in a second. By default, requests."""
        return math.fsum(part * amount(sample) for part, sample in self.parts) / self.seconds


@dataclass(frozen=True)
class Window:
    """The time over which some rates are measured."""

    start: float
    end: float
    turns: Sequence[_Turn]

    def split(self, count: int) -> list[Stretch]:
        """The window in equal stretches."""
        width = max(self.end - self.start, _INSTANT) / count
        stretches = [Stretch(width, []) for _ in range(count)]
        for start, end, per_s, sample in self.turns if self.end > self.start else ():
            first, last = (start - self.start) / width, (end - self.start) / width
            for index in range(max(0, math.floor(first)), min(count, math.ceil(last))):
                seconds = (min(last, index + 1) - max(first, index)) * width
                stretches[index].parts.append((seconds * per_s, sample))
        return stretches


class Measured(NamedTuple):
    """What counts of a step."""

    # The requests that latency and errors are of, in the order in which they were due.
    samples: list[Sample]
    requests: Window
    answers: Window


def measure(samples: Sequence[Sample], load: Load, stopped_at: float | None) -> Measured:
    """What counts of a step that ran to its end, or that Ctrl-C stopped at that time."""
    ordered = sorted(samples, key=lambda sample: sample.planned)
    # From here on, the load is no longer whole.
    last_turns = {sample.client: sample.next_due for sample in ordered if sample.code != UNFINISHED}
    if load.rate and ordered:
        last_turns = {0: ordered[-1].next_due}
    end = min(last_turns.values(), default=load.warm_up)
    counted_out = sum(s.planned >= load.warm_up for s in ordered) >= (load.requests or math.inf)
    if stopped_at is not None and not counted_out:
        end = stopped_at
    end = min(end, load.warm_up + (load.duration or math.inf), stopped_at or math.inf)
    if load.rate:
        return _open_loop(ordered, load.warm_up, end, stopped_at or math.inf)
    return _closed_loop(ordered, load, end, stopped_at or math.inf, counted_out)


def _open_loop(samples: list[Sample], start: float, end: float, stopped_at: float) -> Measured:
    """Answers count when they come, in a window that is later by the shortest latency.

    So a scorer's fixed delay does not lower their rate, and a growing backlog does.
    """
    answered = [sample for sample in samples if sample.code == OK]
    shortest = min((sample.done - sample.planned for sample in answered), default=0)
    requests = [_turn(s, s.planned, s.next_due) for s in samples]
    answers = [
        _turn(s, s.done - shortest, s.done - shortest + s.next_due - s.planned) for s in answered
    ]
    # Behind a long backlog, too few would come in time to give a rate.
    came = [turn.start for turn in answers if turn.sample.planned >= start]
    known = stopped_at - shortest
    answers_end = min(max(end, median_high(came or [end])), known)
    return Measured(
        _finished(samples, start, known),
        Window(start, end, requests),
        Window(start, answers_end, answers),
    )


def _closed_loop(
    samples: list[Sample], load: Load, end: float, stopped_at: float, counted_out: bool
) -> Measured:
    """Each client's turns follow one another, so together they fill any window evenly."""
    firsts = {sample.client: sample for sample in reversed(samples)}
    answered = [sample for sample in samples if sample.code == OK]
    slowest = max((sample.done - sample.planned for sample in answered), default=0)
    later = [s.done - s.planned for s in answered if s is not firsts[s.client]]
    usual = median_high(later or [slowest])
    # A client that thinks for longer than the test lasts may never have sent.
    scale = 1 if counted_out and load.think <= usual else load.clients / max(1, len(firsts))

    def turn(sample: Sample) -> _Turn:
        start, seconds = sample.planned, sample.next_due - sample.planned
        if sample is firsts[sample.client]:
            start = 0
            if sample.code == OK:
                # It met a queue that was still filling, which would flatter the scorer.
                seconds = max(sample.done - sample.planned, usual) + load.think
        return _Turn(start, sample.next_due, scale / max(seconds, _INSTANT), sample)

    # How long an unfinished turn is, nobody knows. One that has hung counts for next to nothing.
    unfinished = (sample.planned for sample in samples if sample.code == UNFINISHED)
    known = max(min(unfinished, default=stopped_at), stopped_at - slowest)
    start = load.warm_up
    if counted_out and end <= start:
        start = end - _INSTANT
    turns, end = list(map(turn, samples)), min(end, known)
    return Measured(
        _finished(samples, load.warm_up, known),
        Window(start, end, turns),
        Window(start, end, [one for one in turns if one.sample.code == OK]),
    )


def _turn(sample: Sample, start: float, end: float) -> _Turn:
    seconds = max(end - start, _INSTANT)
    return _Turn(start, start + seconds, 1 / seconds, sample)


def _finished(samples: Sequence[Sample], start: float, end: float) -> list[Sample]:
    """After `end`, only the quickest outcomes had come when the step was stopped."""
    return [s for s in samples if start <= s.planned <= end and s.code != UNFINISHED]
