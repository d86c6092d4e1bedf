"""What `play` shows: progress on standard error, and each run's summary on standard output."""

import math
import time
from pathlib import Path
from typing import Any

from tallgrass._cli.console import printable, progress, results
from tallgrass_harness.game import ACTION
from tallgrass_harness.loop import Line

# Every decision of a model is shown. A local player makes more than anyone could read.
_SECONDS_BETWEEN_LINES = 0.25


class Progress:
    def __init__(self, games: int) -> None:
        self._several = games > 1
        self._shown = -math.inf

    def show(self, seed: int, line: Line, where: str) -> None:
        now = time.monotonic()
        if not line["usage"]["billed_tokens"] and now - self._shown < _SECONDS_BETWEEN_LINES:
            return
        self._shown = now
        probabilities = line["answers"][ACTION]["probabilities"]
        text = (
            f"{line['n']:>4}  {where}: {line['taken']}  "
            f"({probabilities[line['taken']]:.0%} of {len(probabilities)} options, "
            f"{line['usage']['billed_tokens']:,} tokens, {line['latency_ms']:,.0f} ms)"
        )
        progress.print(printable(f"seed {seed} {text}" if self._several else text))


def print_summary(summary: dict[str, Any], folder: Path) -> None:
    reason = f" ({summary['reason']})" if summary["reason"] else ""
    results.print(
        f"\n{summary['game']}, seed {summary['seed']}: {summary['outcome']}{reason} after "
        f"{summary['decisions']:,} decisions in {summary['wall_seconds']:,.1f} s",
        style="bold",
    )
    rows = {"reached": summary["status"]}
    if summary["prompt_tokens"]:
        cached = 1 - summary["computed_tokens"] / summary["prompt_tokens"]
        rows["tokens"] = (
            f"{summary['billed_tokens']:,} billed, {summary['computed_tokens']:,} computed "
            f"({cached:.0%} of {summary['prompt_tokens']:,} prompt tokens came from the cache)"
        )
    elif summary["decisions"]:
        rows["tokens"] = "none: a local player is no model"
    if summary["decisions"]:
        rows["latency"] = ", ".join(f"{p} {ms:,.1f} ms" for p, ms in summary["latency_ms"].items())
    rows["folder"] = str(folder)
    for name, text in rows.items():
        results.print(f"  {name:<8} {text}")
