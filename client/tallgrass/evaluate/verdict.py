"""The sentences that an evaluation's report starts with."""

from collections.abc import Iterator

from tallgrass.evaluate.cascade import Cascade
from tallgrass.evaluate.result import Result
from tallgrass.report.document import Block, Caveat, Sentence
from tallgrass.report.formats import with_interval


def verdict(result: Result) -> Iterator[Block]:
    """The floors, each side's accuracy, their agreement, what to serve, and flips."""
    for floor in result.floors:
        outcome, place = ("Passed", "meets") if floor.met else ("Failed", "is under")
        # Rounding must not make a figure look equal to the floor that it misses.
        places = 1 if floor.met or floor.least - floor.value > 0.001 else 4
        yield (Sentence if floor.met else Caveat)(
            f"{outcome}: {floor.figure} of {floor.value:.{places}%} {place} the floor of "
            f"{floor.least * 100:g}%."
        )
    for side in result.sides:
        name, whole = side.name, side.all
        if whole.accuracy_interval and whole.chance:
            does = "gives the logged answer to" if result.from_runs else "is right on"
            accuracy = with_interval(whole.accuracy, whole.accuracy_interval)
            ahead = not whole.may_be_guessing
            yield Sentence(
                f"{name} {does} {accuracy} of questions"
                f"{'. Guessing gets' if ahead else ', which may be no better than guessing, at'} "
                f"{whole.chance:.1%}."
            )
    if both := result.comparison:
        agreement = with_interval(both.agreement, both.agreement_interval)
        yield Sentence(f"The two give the same answer to {agreement} of questions.")
    elif not result.sides[0].all.expected:
        yield Sentence('No question has an "expected" answer, so accuracy is unknown.')
    if result.cascade and not result.cascade.use:
        yield Sentence("Neither is shown to beat guessing, so neither is advised.")
    elif result.cascade:
        yield from _advice(result.cascade)
    if (first := result.sides[0].all).flip_rate is not None:
        flips = with_interval(first.flip_rate, first.flip_rate_interval)
        yield Sentence(
            f"Reordering the options changes {flips} of the choices of {result.sides[0].name}."
        )


def _advice(cascade: Cascade) -> Iterator[Block]:
    strong, allowed = cascade.strong_alone, f"{cascade.max_loss * 100:g} points"
    serve = f"tallgrass serve {cascade.serve_flags}"
    if cascade.use != "strong":
        steps = [cascade.fast_alone, *cascade.thresholds]
        best = next(one for one in steps if one.threshold == cascade.threshold)
        way = f"{cascade.fast} is enough" if cascade.use == "fast" else "Use a cascade"
        yield Sentence(
            f"{way}: it costs {best.cost / strong.cost:.0%} as much as {cascade.strong}, and loses "
            f"at most {max(0, best.loss_interval[1]) * 100:.1f} points of {cascade.measure}."
        )
    elif cascade.fast_alone.cost >= strong.cost:
        yield Sentence(
            f"No cascade can save: {cascade.fast} costs no less than {cascade.strong}, which is "
            "taken for the strong model since it is named second."
        )
        return
    else:
        yield Sentence(
            f"Keep {cascade.strong}: no cheaper way is shown to lose under {allowed} of "
            f"{cascade.measure}."
        )
    yield Sentence(f"To serve that: {serve}")
    if hope := cascade.promising:
        way = f"{cascade.fast} alone"
        if hope.threshold is not None:
            way = f"A threshold of {hope.threshold:g}"
        yield Sentence(
            f"{way} looks good at {hope.cost / strong.cost:.0%} of the cost, but could lose "
            f"{hope.loss_interval[1] * 100:.1f} points. More questions would tell: showing a loss "
            f"under {allowed} takes {cascade.requests_needed:,} requests or more."
        )
