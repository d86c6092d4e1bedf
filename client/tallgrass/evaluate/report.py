"""An evaluation as a document: the verdict first, then the figures and the cases to look at."""

from collections.abc import Iterator, Sequence

from tallgrass.cost.money import dollars, duration
from tallgrass.evaluate.cascade import Cascade, Step
from tallgrass.evaluate.costs import Rate, Spent, Unit
from tallgrass.evaluate.figures import Figures
from tallgrass.evaluate.result import Comparison, Example, Orders, Result, SideResult
from tallgrass.evaluate.verdict import verdict
from tallgrass.report.document import (
    Block,
    Card,
    Caveat,
    Colour,
    Document,
    Footnote,
    Heading,
    LineChart,
    Row,
    Sentence,
    Series,
    Table,
)
from tallgrass.report.formats import counted, interval_text, number, with_interval

# How many examples, failures and tags a terminal shows. A page shows all.
_FEW, _FEW_TAGS = 3, 20
_TERMS = {
    "accuracy": "How often the top answer is the expected one.",
    "brier": "The probabilities' squared error, from 0 (best) to 2.",
    "log_loss": "The surprise at the expected answer. 0 is best; sure mistakes weigh most.",
    "calibration_error": "The gap between how sure and how often right. Few questions inflate it.",
    "flip_rate": "How often a choice's answer changes when its options are reordered.",
}
_COLUMNS = {
    "accuracy": ("accuracy", ".1%"),
    "brier": ("Brier", ".3f"),
    "log_loss": ("log loss", ".2f"),
    "calibration_error": ("calibration", ".1%"),
    "flip_rate": ("flips", ".1%"),
}
_UNITS = {
    "usd": "Dollars of busy GPU time.",
    "gpu_seconds": "GPU time, since a scorer has no price.",
    "seconds": "The time that requests take, since a server tells no price or GPU time.",
}


def document(result: Result, warnings: Sequence[str], *, is_page: bool) -> Document:
    names, most = [side.name for side in result.sides], None if is_page else _FEW
    blocks = list(verdict(result))
    for side, name in zip(result.sides, names, strict=True):
        blocks += _side(side, name, is_page=is_page)
        if side.orders:
            blocks += _orders(side, side.orders, name, result.cost_unit)
    if result.comparison:
        blocks += _comparison(result, result.comparison, names)
    if result.cascade and result.cost_unit:
        blocks += _cascade(result.cascade, result.cost_unit)
    if result.comparison and (largest := result.comparison.largest_differences[:most]):
        blocks += [Heading("The largest differences"), *(_card(one, names) for one in largest)]
    for side, name in zip(result.sides, names, strict=True):
        if side.worst and (is_page or len(names) == 1):
            blocks.append(Heading(f"The worst answers of {name}"))
            blocks += [_card(one, [name]) for one in side.worst[:most]]
        blocks += _failures(side, name, most)
    blocks += _notes(result)
    title = f"Evaluation of {' against '.join(names)}"
    return Document(blocks, title, [_scope(result)], [*warnings, *_warnings(result, names)])


def _scope(result: Result) -> str:
    whole = result.sides[0].all
    text = f"{counted(whole.questions, 'question')} in {counted(result.requests, 'request')}"
    if result.requests < result.requests_available:
        text += f", drawn from {result.requests_available:,} with seed {result.seed}"
    if whole.expected < whole.questions:
        text += f"; {whole.expected:,} with an expected answer"
    if result.single_option_questions:
        text += f"; {result.single_option_questions:,} with one option left out"
    return f"{text}. Each range is a 95% interval."


def _side(side: SideResult, name: str, *, is_page: bool) -> Iterator[Block]:
    if not (shown := _known(side.all)):
        return
    averaged = f", averaged over up to {side.orders.count} orders" if side.orders else ""
    yield Heading(f"The answers of {name}{averaged}")
    tags = sorted(side.by_tag, key=lambda tag: -side.by_tag[tag].questions)
    tags = tags if is_page else tags[:_FEW_TAGS]
    rows = [("all", side.all), *(side.by_type.items() if len(side.by_type) > 1 else ())]
    rows += [(f"tag {tag}", side.by_tag[tag]) for tag in sorted(tags)]
    yield Table(
        ["", "questions", *(_COLUMNS[figure][0] for figure in shown)],
        [row for label, figures in rows for row in _figure_rows(label, figures, shown, is_page)],
    )
    if len(tags) < len(side.by_tag):
        yield Footnote(f"--html and --json have all {len(side.by_tag):,} tags.")
    if is_page and side.reliability:
        points = [(one.probability * 100, one.accuracy * 100) for one in side.reliability]
        yield LineChart(
            "Reliability diagram",
            "probability of the top answer, %",
            "right, %",
            [
                Series("perfect calibration", [(0, 0), (100, 100)], Colour.BLUE, dashed=True),
                Series(name, points),
            ],
            note="Under the dashed line, the model is surer than it should be. A point that "
            "stands on few questions can lie far off by chance.",
        )
        yield Table(
            ["top probability", "questions", "mean", "right"],
            [
                [
                    f"{one.low:.0%} to {one.high:.0%}",
                    number(one.questions),
                    f"{one.probability:.1%}",
                    f"{one.accuracy:.1%}",
                ]
                for one in side.reliability
            ],
        )


def _known(figures: Figures) -> list[str]:
    return [name for name in _COLUMNS if getattr(figures, name) is not None]


def _figure_rows(label: str, figures: Figures, shown: Sequence[str], is_wide: bool) -> list[Row]:
    """One row on a page. In a terminal, the intervals have a fainter row of their own."""
    values = [number(getattr(figures, name), _COLUMNS[name][1]) for name in shown]
    ranges = [
        interval_text(getattr(figures, f"{name}_interval"), _COLUMNS[name][1]) for name in shown
    ]
    start = [label, number(figures.questions)]
    if is_wide:
        return [[*start, *(f"{v} ({r})" if r else v for v, r in zip(values, ranges, strict=True))]]
    return [
        [*start, *values],
        *([[" ", "", *(one.replace(" to ", "-") for one in ranges)]] * any(ranges)),
    ]


def _orders(side: SideResult, orders: Orders, name: str, unit: Unit | None) -> Iterator[Block]:
    one, averaged = orders.one_order, side.all
    yield Heading(f"What {orders.count} orders do for {name}")
    if "choice" not in side.by_type:
        yield Sentence("Nothing: only a choice's options are reordered, and there is no choice.")
        return
    if interval := orders.accuracy_change_interval:
        effect = "raises" if interval[0] > 0 else "lowers" if interval[1] < 0 else ""
        finding = f"{effect} accuracy" if effect else "makes no clear difference to accuracy"
        yield Sentence(f"Averaging {finding}.")
    rows: list[Row] = []
    for figure in ("accuracy", "brier", "flip_rate"):
        if figure in _known(averaged):
            label, pattern = _COLUMNS[figure]
            change = (getattr(orders, f"{figure}_change{end}") for end in ("", "_interval"))
            cells = (number(getattr(figures, figure), pattern) for figures in (one, averaged))
            rows.append([label, *cells, with_interval(next(change), next(change), f"+{pattern}")])
    if unit and side.cost and (single := orders.one_order_cost):
        each = zip(_costs(single, unit).items(), _costs(side.cost, unit).values(), strict=True)
        rows += [
            [label, before, after, f"{b / a:.1f} times" if a and b else "-"]
            for (label, (a, before)), (b, after) in each
        ]
    yield Table(["", "one order", "averaged", "change"], rows)


def _costs(rate: Rate, unit: Unit) -> dict[str, tuple[float | None, str]]:
    """By label, each figure of cost and its text."""
    return {
        "cost of 1,000 questions": (rate.amount(unit), _amount(rate.amount(unit), unit)),
        "their billed tokens": (rate.billed_tokens, f"{rate.billed_tokens:,.0f}"),
        **{f"latency, {rank}": (ms, f"{number(ms)} ms") for rank, ms in rate.latency_ms.items()},
    }


def _comparison(result: Result, both: Comparison, names: Sequence[str]) -> Iterator[Block]:
    yield Heading("Side by side")
    if interval := both.accuracy_difference_interval:
        ahead = names[0] if interval[0] > 0 else names[1] if interval[1] < 0 else ""
        yield Sentence(
            f"{f'{ahead} is more accurate' if ahead else 'Neither is clearly more accurate'}: the "
            f"first less the second is {with_interval(both.accuracy_difference, interval, '+.1%')}."
        )
    if both.mean_difference is not None:
        yield Sentence(
            f"A question's probabilities differ by {both.mean_difference:.3f} on average, and by "
            f"{both.largest_difference:.3f} at most."
        )
    if unit := result.cost_unit:
        # A local player has no cost.
        costs = {side.name: _costs(side.cost, unit) for side in result.sides if side.cost}
        labels = next(iter(costs.values()))
        yield Table(["", *costs], [[k, *(one[k][1] for one in costs.values())] for k in labels])


def _cascade(cascade: Cascade, unit: Unit) -> Iterator[Block]:
    yield Heading(
        f"A cascade of {cascade.fast}, then {cascade.strong}",
        ["A question moves on when the fast model's top probability is under the threshold."],
    )
    at_threshold = next((s for s in cascade.thresholds if s.threshold == cascade.threshold), None)
    ways = {"fast": cascade.fast_alone, "cascade": at_threshold, "strong": cascade.strong_alone}
    chosen = ways[cascade.use] if cascade.use else None

    def row(label: str, step: Step) -> Row:
        return [
            f"{label}{' (use)' * (step is chosen)}",
            f"{step.to_strong:.0%}",
            f"{step.value:.1%}",
            "-" if step is cascade.strong_alone else with_interval(step.loss, step.loss_interval),
            _amount(step.cost, unit),
        ]

    yield Table(
        ["threshold", "moved", cascade.measure, "loss", "cost of 1,000"],
        [
            row("fast alone", cascade.fast_alone),
            *(row(f"{step.threshold:g}", step) for step in cascade.thresholds),
            row("strong alone", cascade.strong_alone),
        ],
    )


def _card(example: Example, names: Sequence[str]) -> Card:
    texts = {"state": example.state, "question": example.instructions or example.question}
    if example.expected is not None:
        texts["expected"] = example.expected
    for name, top, given in zip(names, example.answers, example.probabilities, strict=True):
        ranked = [top, *(option for option in given if option != top)]
        # The label cannot be taken for one of the three above.
        texts[f"{name} says"] = "; ".join(f"{option} ({given[option]:.1%})" for option in ranked)
    return Card(f"{_place(example.source, example.id)}: {example.question}", texts)


def _place(source: str, given_id: object) -> str:
    return source if given_id is None else f"{source} (id {given_id})"


def _failures(side: SideResult, name: str, most: int | None) -> Iterator[Block]:
    if side.failures:
        yield Heading(f"Requests that {name} failed")
    for one in side.failures[:most]:
        yield Caveat(f"{_place(one.source, one.id)}{', reordered' * one.reordered}: {one.error}")
    if most and len(side.failures) > most:
        yield Footnote(f"--html and --json have all {len(side.failures):,}.")


def _notes(result: Result) -> Iterator[Block]:
    terms = {_COLUMNS[figure][0]: _TERMS[figure] for figure in _known(result.sides[0].all)}
    if result.cascade:
        terms["loss"] = f"How far the {result.cascade.measure} is under the strong model's."
    if result.cost_unit:
        timed = counted(next(side.cost.requests for side in result.sides if side.cost), "request")
        how = f" From {timed} sent one at a time, with no state in the cache."
        terms["cost"] = f"{_UNITS[result.cost_unit]}{how * result.cost_is_isolated}"
        terms["latency"] = "Half of those requests took up to p50, and nine in ten up to p90."
    if terms:
        yield Card("Terms", terms)
    for side in result.sides:
        purposes = {"given": "the answers", "reordered": "flips", "timed": "timing"}
        parts = [f"{_spent(one)} on {purposes[k]}" for k, one in side.spent.items() if one.requests]
        if any(one.billed_tokens or one.gpu_seconds for one in side.spent.values()):
            yield Footnote(f"Spent on {side.name}: {', '.join(parts)}.")


def _warnings(result: Result, names: Sequence[str]) -> Iterator[str]:
    for side, name in zip(result.sides, names, strict=True):
        if side.failures:
            lost = f" That is {counted(side.all.failed, 'question')}, counted as wrong."
            failed = counted(len(side.failures), "request")
            yield f"{name} failed {failed}.{lost * bool(side.all.failed)}"
    yield from (f"--min-{one.figure} is not met." for one in result.floors if not one.met)
    if not result.cost_is_isolated:
        yield (
            "A timed request failed, so costs and latencies are those of the other requests, "
            "which may have shared the GPU or met a warm cache."
        )


def _spent(spent: Spent) -> str:
    if spent.usd:
        return dollars(spent.usd)
    if spent.gpu_seconds:
        return f"{duration(spent.gpu_seconds)} of GPU time"
    return counted(spent.billed_tokens, "billed token")


def _amount(amount: float | None, unit: Unit) -> str:
    return dollars(amount) if unit == "usd" or amount is None else duration(amount)
