"""What an evaluation spent, and what each way of asking costs, in the best unit that is known."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from tallgrass.cost.money import total_of
from tallgrass.evaluate.replies import Asked
from tallgrass.report.percentiles import percentiles

# Dollars; GPU time; or, where a server tells neither, the time that its requests take.
Unit = Literal["usd", "gpu_seconds", "seconds"]


class Spent(Struct, frozen=True):
    """The sums over some replies. Dollars and GPU time are None unless each reply tells them."""

    requests: int
    billed_tokens: int
    gpu_seconds: float | None
    usd: float | None


class Rate(Struct, frozen=True):
    """The cost of 1,000 questions, and the latency of a request, by a sample of `requests`."""

    requests: int
    usd: float | None
    gpu_seconds: float | None
    seconds: float
    billed_tokens: float
    latency_ms: dict[str, float | None]

    def amount(self, unit: Unit) -> float:
        amounts = {"usd": self.usd, "gpu_seconds": self.gpu_seconds, "seconds": self.seconds}
        return amounts[unit] or 0


def spent(outcomes: Iterable[Asked | None]) -> Spent:
    replies = [one for one in outcomes if one and one.error is None]
    return Spent(
        len(replies),
        sum(one.usage.billed_tokens for one in replies),
        total_of([one.cost.gpu_seconds if one.cost else None for one in replies]),
        total_of([one.cost.usd if one.cost else None for one in replies]),
    )


def rate(outcomes: Sequence[Asked]) -> Rate | None:
    if not (replies := [one for one in outcomes if one.error is None]):
        return None
    total, scale = spent(replies), 1000 / sum(len(one.averaged) for one in replies)
    return Rate(
        total.requests,
        total.usd and total.usd * scale,
        total.gpu_seconds and total.gpu_seconds * scale,
        sum(one.seconds for one in replies) * scale,
        total.billed_tokens * scale,
        percentiles((one.seconds * 1000 for one in replies), (50, 90)),
    )


def common_unit(rates: Sequence[Rate]) -> Unit:
    """The best unit in which all of these are known."""
    if all(one.usd for one in rates):
        return "usd"
    return "gpu_seconds" if all(one.gpu_seconds for one in rates) else "seconds"
