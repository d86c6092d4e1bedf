"""A result, or two compared, as a page."""

from collections.abc import Iterator, Sequence

from tallgrass._loadtest import words
from tallgrass._loadtest.figures import Figures
from tallgrass._page import parts
from tallgrass._page.charts import Series, line_chart

# A result, what its lines' names end with, and whether they are dashed.
_Shown = tuple[Figures, str, bool]


def result_page(test: Figures, before: Figures | None) -> str:
    shown = (
        [(test, ", after", False), (before, ", before", True)] if before else [(test, "", False)]
    )
    body = [parts.paragraph(f"{words.setting(test)}. Started {test['started']}.")]
    notes = words.notes(test)
    if before:
        earlier = f"Compared with: {words.verdict(before)}; {words.setting(before)}"
        body.append(parts.paragraph(f"{earlier}. Started {before['started']}."))
        notes += words.differences(before, test)
    body += [parts.paragraph(note, is_note=True) for note in notes]
    body += [parts.tiles(words.figure_rows(test)), parts.charts(_charts(shown, test["target_ms"]))]
    tables = [*([words.comparison(before, test)] if before else []), *words.tables(test)]
    return parts.page(words.verdict(test), [*body, *(parts.table(*table) for table in tables)])


def _charts(shown: Sequence[_Shown], target_ms: float | None) -> Iterator[str]:
    mark = ("target", target_ms) if target_ms else None
    ranks = ("p50", "p99") if len(shown) > 1 else ("p50", "p90", "p99")
    colours = {"p50": 0, "p90": 1, "p99": 2}
    rates = {"answers": "decisions_per_s", "goodput": "goodput_per_s", "errors": "errors_per_s"}
    by_rate, answers_by_rate, over_time, throughput, curves = [], [], [], [], []
    for test, suffix, dashed in shown:
        steps = sorted((s for s in test["steps"] if s["load"]["rate"]), key=_rate)
        step = test["result"] or {"timeline": [], "latency_curve_ms": {}}
        for rank in ranks:
            points = [(_rate(s), s["latency_ms"][rank]) for s in steps]
            by_rate.append(Series(rank + suffix, points, colours[rank], dashed))
            points = [(at["t"], at[rank]) for at in step["timeline"]]
            over_time.append(Series(rank + suffix, points, colours[rank], dashed))
        for colour, (name, key) in enumerate(rates.items()):
            if name != "errors":
                points = [(_rate(s), s[key]) for s in steps]
                answers_by_rate.append(Series(name + suffix, points, colour, dashed))
            points = [(at["t"], at[key]) for at in step["timeline"]]
            repeats = name == "goodput" and all(
                a[key] == a[rates["answers"]] for a in step["timeline"]
            )
            if not repeats and (name != "errors" or any(y for _, y in points)):
                throughput.append(Series(name + suffix, points, colour, dashed))
        points = [(float(rank[1:]), ms) for rank, ms in step["latency_curve_ms"].items()]
        curves.append(Series("latency" + suffix, points, 0, dashed))
    yield line_chart("Latency by load", "requests a second", "ms", by_rate, mark)
    yield line_chart("Answers by load", "requests a second", "a second", answers_by_rate)
    yield line_chart("Latency over time", "seconds", "ms", over_time, mark)
    yield line_chart("Outcomes over time", "seconds", "a second", throughput)
    yield line_chart("Latency by percentile", "percentile", "ms", curves, mark)


def _rate(step: Figures) -> float:
    return float(step["offered_per_s"])
