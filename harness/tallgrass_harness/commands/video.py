"""`tallgrass video`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from tallgrass import InputError
from tallgrass._cli.console import printable, progress, results
from tallgrass._install import require_extra
from tallgrass_harness.commands import options
from tallgrass_harness.commands.watch import one_run


def video(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    highlights: Annotated[
        bool, typer.Option("--highlights", help="About four minutes of its milestones.")
    ] = False,
    rom: options.RomIfGold = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default video.mp4 or highlights.mp4, in the run."),
    ] = None,
) -> None:
    """Film a run as an MP4, from its log."""
    require_extra("video", "tallgrass video")
    from tallgrass_harness.video import film, script
    from tallgrass_harness.viewer.reel import Reel
    from tallgrass_harness.viewer.screens import Screens

    reel = Reel(one_run(folder).path)
    out = out or reel.path / ("highlights.mp4" if highlights else "video.mp4")
    if out.suffix.lower() != ".mp4" or out.is_dir():
        raise InputError(f"--out takes a file whose name ends in .mp4, not {out}")
    if not reel.rows:
        raise InputError(reel.problem or f"{reel.path} has no decision to film")
    if reel.problem:
        progress.print(reel.problem, style="yellow")
    shots = script.highlights(reel) if highlights else script.whole(reel)
    total = sum(len(shot.frames()) for shot in shots)
    with closing(Screens(rom)) as screens:
        if reel.is_gold:
            screens.cartridge(reel.run)
        drawn = film.pictures(reel, shots, screens)
        film.encode(track(drawn, "Filming", total, console=progress, transient=True), out)
    minutes, seconds = divmod(round(total / script.PICTURES_A_SECOND), 60)
    results.print(printable(f"{out} ({minutes}:{seconds:02})"))
