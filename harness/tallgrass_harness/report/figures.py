"""The figures of a report, as JSON. docs/reports.md defines each."""

from collections.abc import Sequence

from tallgrass._stored import BadRun, StoredRun
from tallgrass_harness.report.blocks import Figures
from tallgrass_harness.report.experiment_figures import experiments
from tallgrass_harness.report.gold_figures import gold_groups
from tallgrass_harness.report.showdown_figures import battle_groups

Report = dict[str, list[Figures]]


def make_report(runs: Sequence[StoredRun]) -> Report:
    """An experiment's games begin part of the way, so they are in no group of whole games."""
    kinds: dict[str, list[StoredRun]] = {"showdown": [], "gold": [], "experiment": []}
    for run in runs:
        with run.checked():
            if (game := run.details["game"]) not in ("showdown", "gold"):
                raise BadRun(f"{run.path} is a run of {game!r}, which this release does not know")
            kinds["experiment" if "experiment" in run.details else game].append(run)
    return {
        "showdown": battle_groups(kinds["showdown"]),
        "gold": gold_groups(kinds["gold"]),
        "experiments": experiments(kinds["experiment"]),
    }
