"""A result, or two compared, as a document."""

from collections.abc import Iterator

from tallgrass.loadtest import tables
from tallgrass.loadtest.charts import charts
from tallgrass.loadtest.likeness import Setting, differences, workload_words
from tallgrass.loadtest.results import LoadTestResult
from tallgrass.loadtest.sweep import highest_rate
from tallgrass.report.document import Block, Document, Table, Tiles
from tallgrass.report.formats import counted, number


def load_test_document(test: LoadTestResult, before: LoadTestResult | None = None) -> Document:
    """The report of a test, compared with an earlier one if `before` is given."""
    details = [f"{_setting(test)}. Started {test.started}."]
    if test.steps and (best := test.result):
        which = "that set the capacity" if test.capacity else "with the most goodput"
        details.append(f"Figures that name no load are of the step {which}: {best.load}.")
    shown = [test.result] if test.capacity and test.result else test.levels or test.steps
    messages = {code: text for step in shown for code, text in step.messages.items() if text}
    warnings = [*(f"{code}: {text}" for code, text in messages.items()), *test.warnings]
    if before:
        earlier = f"{_headline(before)}; {_setting(before)}"
        details.append(f"Compared with: {earlier}. Started {before.started}.")
        unlike = differences(Setting.of_result(before), Setting.of_result(test))
        warnings += [f"The two tests had {words}." for words in unlike]
    tiles = {name: str(figure) for name, figure in tables.main_figures(test).items()}
    blocks: list[Block] = [Tiles(tiles, page_only=True)]
    if test.steps:
        blocks.append(tables.sweep_table(test) if test.capacity else tables.levels_table(test))
    blocks += [*charts(test, before), *_tables(test, before)]
    return Document(blocks, _headline(test), details, warnings)


def _tables(test: LoadTestResult, before: LoadTestResult | None) -> Iterator[Table]:
    compared = list(tables.comparisons(before, test)) if before else []
    yield from compared or [tables.figures_table(test)]
    if test.result:
        yield tables.errors_table(test.result)
        yield tables.times_table(test.result)


def _setting(test: LoadTestResult) -> str:
    target = f"; target {test.target_ms:,g} ms" if test.target_ms else ""
    return f"{test.model} at {test.scorer}; {workload_words(test.workload)}{target}"


def _headline(test: LoadTestResult) -> str:
    if (step := test.result) is None:
        if test.stopped:
            return "Stopped before the sweep's end"
        if highest_rate(test.steps):
            return "No capacity was confirmed: every confirmation run missed the target"
        return "No rate met the target"
    if capacity := test.capacity:
        return (
            f"It carries {number(capacity.rate, ',.1f')} requests a second within the target, or "
            f"{counted(capacity.games or 0, 'game')} at once, thinking {capacity.think:g} s each"
        )
    if test.steps:
        return (
            f"{counted(len(test.steps), 'level')} of load: the most goodput is "
            f"{tables.main_figures(test)['goodput/s']} a second, at {step.load.label}"
        )
    answered = f"{step.answered:,} of {step.requests:,} answered"
    return f"{step.load}: {answered}, measured over {step.seconds:,.1f} s"
