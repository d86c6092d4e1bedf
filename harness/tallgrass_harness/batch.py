"""Plays one or more games from the command line, with progress, and reports on them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import Any

import typer

from tallgrass import Scorer
from tallgrass._cli.console import print_json, progress
from tallgrass._open import open_scorer
from tallgrass_harness.display import Progress, print_summary
from tallgrass_harness.game import Game
from tallgrass_harness.loop import Run, Settings
from tallgrass_harness.run_folder import check_writable

_INTERRUPTED = 130


def play_batch(
    name: str,
    new_game: Callable[[int], Game[Any]],
    *,
    scorer_name: str,
    timeout: float,
    settings: Settings,
    seeds: Sequence[int],
    jobs: int,
    out: Path,
    as_json: bool,
) -> None:
    check_writable(out)
    models = [settings.model_for("overworld"), settings.model_for("battle")]
    stop = Event()
    runs: dict[int, Run] = {}
    display = Progress(len(seeds))

    def play(scorer: Scorer, seed: int) -> None:
        if stop.is_set():
            return
        with closing(new_game(seed)) as game:
            runs[seed] = run = Run(
                game, scorer, settings, name=name, seed=seed, scorer_name=scorer_name, out=out
            )
            run.play(stop, lambda line, where: display.show(seed, line, where))

    # Games run in threads even when there is one, so that Ctrl-C never lands inside an action.
    with open_scorer(scorer_name, models, timeout) as scorer_for, ThreadPoolExecutor(jobs) as pool:
        games = [pool.submit(play, scorer_for(seed), seed) for seed in seeds]
        try:
            wait(games)
        except KeyboardInterrupt:
            stop.set()
            progress.print("Stopping after this decision")
    ended = [run for _, run in sorted(runs.items()) if run.summary]
    if as_json:
        print_json({"runs": [run.summary for run in ended], "out": str(out)})
    else:
        for run in ended:
            print_summary(run.summary, run.folder.path)
    for game in games:
        game.result()
    if stop.is_set():
        raise typer.Exit(_INTERRUPTED)
    if any(run.summary["outcome"] == "stuck" for run in ended):
        raise typer.Exit(1)
