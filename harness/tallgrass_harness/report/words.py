"""A whole report, put into words and tables."""

from collections.abc import Iterator

from tallgrass_harness.report.blocks import Block
from tallgrass_harness.report.experiment_words import experiment_blocks
from tallgrass_harness.report.figures import Report
from tallgrass_harness.report.gold_words import gold_blocks
from tallgrass_harness.report.showdown_words import battle_blocks


def blocks_of(report: Report) -> Iterator[Block]:
    yield from battle_blocks(report["showdown"])
    yield from gold_blocks(report["gold"])
    for experiment in report["experiments"]:
        yield from experiment_blocks(experiment)
