"""What a command prints when its batch has ended: the results, and what to do next."""

import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import typer

from tallgrass.cost.money import dollars, duration, list_usd
from tallgrass.report.formats import counted
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Summary
from tallgrass.system.console import print_json, printable, progress, results
from tallgrass_harness.plugins.plugin import Plugin
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.report.build import make_report, print_report
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runner.stored_batch import StoredBatch
from tallgrass_harness.runs.budget import BUDGET_PREFIX

_INTERRUPTED = 130


def finish(
    batch: Batch,
    as_json: bool,
    out: Path | None = None,
    resume_flags: Sequence[str] = (),
    untouched: Sequence[StoredRun] = (),
    stored: Sequence[StoredBatch] = (),
) -> None:
    """Print the results, with those of runs that were left alone. End as the worst calls for."""
    runs = [*untouched, *batch.runs]
    if not as_json:
        _print_results(runs)
    elif runs or not batch.errors:
        summaries = [run.summary and run.summary.json for run in runs]
        where = {"out": str(out)} if out else {}
        print_json({"runs": summaries, **where, "report": make_report(runs).to_json()})
    if out and runs and not as_json:
        _suggest_viewing(runs[0].path if len(runs) == 1 else out)
        if len(runs) > 1:
            progress.print(f"For more figures: {_command('report', str(out))}")
    suggest_resume(runs, resume_flags, stored)
    raise_failure(batch)
    if any(run.outcome == "stuck" for run in batch.runs):
        raise typer.Exit(1)


def raise_failure(batch: Batch) -> None:
    """Raise if a game failed, or if the user stopped the batch."""
    if batch.errors:
        *others, last = {str(error): error for error in batch.errors}.values()
        for error in others:
            progress.print(f"Error: {error}", style="red")
        raise last
    if batch.stop.is_set():
        raise typer.Exit(_INTERRUPTED)


def suggest_resume(
    runs: Sequence[StoredRun], flags: Sequence[str], stored: Sequence[StoredBatch] = ()
) -> None:
    """Print the commands that go on: with whole batches, and then with the other runs."""
    ended = {run.path for run in runs if not run.was_cut_off}
    covered: set[Path] = set()
    for one in stored:
        own = [run for run in (*runs, *one.runs) if run.was_cut_off and one.holds(run)]
        paths = {run.path for run in own} - ended
        if one.not_begun or (paths and one.is_spent):
            covered |= paths
            _suggest_finishing(one, len(paths), flags)
    interrupted = [r for r in runs if r.was_cut_off and r.path not in covered]
    # Of a game's own limits, only its budget gives a reason.
    spent = [
        run
        for run in runs
        if run.summary and run.outcome == "limit" and run.summary.reason and not run.was_cut_off
    ]
    for waiting, more in ((interrupted, []), (spent, ["--budget", "USD"])):
        if waiting:
            folders = map(str, _folders(waiting, runs))
            progress.print(f"To go on: {_command('resume', *folders, *flags, *more)}")


def _suggest_finishing(stored: StoredBatch, under_way: int, flags: Sequence[str]) -> None:
    left = {"cut off": under_way, "not begun": stored.not_begun}
    text = " and ".join(f"{counted(count, 'game')} {how}" for how, count in left.items() if count)
    arguments = [str(stored.out), f"--batch={stored.id}", *flags]
    if stored.budget and stored.is_spent:
        text += (
            f": it has spent {dollars(stored.budget.spent)} of its budget of "
            f"{dollars(stored.budget.usd)}. A new total counts what is spent"
        )
        arguments += ["--batch-budget", "USD"]
    progress.print(f"The batch has {text}")
    progress.print(f"To go on: {_command('resume', *arguments)}")


def _suggest_viewing(folder: Path) -> None:
    progress.print(f"\nTo see each decision: {_command('watch', str(folder))}")


def _command(*arguments: str) -> str:
    """A command to paste. One that was started by its path, as by `make play`, keeps that."""
    is_by_path = Path(sys.argv[0]).name == "tallgrass" and not shutil.which("tallgrass")
    return printable(shlex.join([sys.argv[0] if is_by_path else "tallgrass", *arguments]))


def _folders(waiting: Sequence[StoredRun], batch: Sequence[StoredRun]) -> list[Path]:
    """Their parent, unless it holds other runs too, which may need other flags."""
    paths, parent = [run.path for run in waiting], waiting[0].path.parent
    is_alone = len(waiting) == 1 and not waiting[0].details.experiment
    if is_alone or any(path.parent != parent for path in paths):
        return paths
    inside = {p for p in parent.iterdir() if p.is_dir() and not p.name.startswith(BUDGET_PREFIX)}
    return [parent] if inside <= {run.path for run in batch} else paths


def _print_results(runs: Sequence[StoredRun]) -> None:
    """A run's summary; but a report for several of one game, of which there can be thousands."""
    counts, plugins = Counter(run.details.game for run in runs), Plugins()
    for run in runs:
        if run.summary and counts[run.details.game] == 1:
            _print_summary(run, run.summary, plugins.of(run))
    if several := [run for run in runs if counts[run.details.game] > 1]:
        print_report(make_report(several), brief=True)


def _print_summary(run: StoredRun, summary: Summary, plugin: Plugin) -> None:
    reason = f" ({summary.reason})" if summary.reason else ""
    headline = (
        f"{run.details.game}, seed {run.details.seed}: {summary.outcome}{reason} after "
        f"{summary.decisions:,} decisions in {summary.wall_seconds:,.1f} s"
    )
    rows = {"reached": summary.status, **plugin.result_rows(summary)}
    rows["tokens"] = _tokens(summary, has_model=bool(run.details.models))
    if summary.decisions:
        rows["latency"] = ", ".join(f"{p} {ms:,.1f} ms" for p, ms in summary.latency_ms.items())
    if summary.billed_tokens:
        rows["cost"] = _cost(summary)
    rows |= {"faults": "; ".join(plugin.faults(summary)), "folder": str(run.path)}
    results.print(f"\n{printable(headline)}", style="bold")
    width = max(map(len, rows))
    for name, text in rows.items():
        if text:
            results.print(printable(f"  {name:<{width}}  {text}"))


def _tokens(summary: Summary, *, has_model: bool) -> str:
    if summary.prompt_tokens:
        cached = 1 - summary.computed_tokens / summary.prompt_tokens
        return (
            f"{summary.billed_tokens:,} billed, {summary.computed_tokens:,} computed "
            f"({cached:.0%} of {summary.prompt_tokens:,} prompt tokens came from the cache)"
        )
    if summary.billed_tokens:
        return f"{summary.billed_tokens:,} billed"
    return "none: a local player is no model" if summary.decisions and not has_model else ""


def _cost(summary: Summary) -> str:
    listed = f"{dollars(list_usd(summary.billed_tokens))} at list price"
    if summary.gpu_seconds is None:
        return listed
    busy = f"{duration(summary.gpu_seconds)} of the GPU"
    if summary.cost_usd is None:
        return f"{busy} (for dollars, the scorer needs $TALLGRASS_GPU_HOUR_PRICE); {listed}"
    return f"{dollars(summary.cost_usd)} for {busy}; {listed}"
