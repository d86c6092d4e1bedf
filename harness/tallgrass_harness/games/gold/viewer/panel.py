"""Gold's panel: its screen, party, badges and highlights."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun, Line, Summary
from tallgrass_harness.games.gold.records import read_buttons
from tallgrass_harness.games.gold.settings import CHAMPION, HO_OH, RED
from tallgrass_harness.games.gold.viewer.entries import GoldEntry, GoldRow, read_entry
from tallgrass_harness.games.gold.viewer.highlights import pick_clips
from tallgrass_harness.games.gold.viewer.scene import final_party, read_scene
from tallgrass_harness.games.gold.viewer.screen import GoldScreen
from tallgrass_harness.plugins.panel import Clip, Mark, Panel, Scene


class GoldPanel(Panel[GoldEntry]):
    """Shows games of Gold. Without the cartridge, it shows all but the screen."""

    marks = (
        Mark(
            "Badges and endings",
            "b",
            "The player won a badge, became Champion, beat Red or caught Ho-Oh.",
            f"badge .*|{CHAMPION}|{RED}|{HO_OH}",
            "good",
        ),
        Mark("Catches", "t", "The player caught a Pokémon, or got its first.", "caught .*|starter"),
        Mark("Losses", "l", "The player lost a battle.", "lost", "bad"),
    )
    # An hour lasts two minutes.
    video_speed = 30

    def __init__(self, rom: Path | None) -> None:
        self.screen = GoldScreen(rom)

    def first_frame(self, run: StoredRun, first: GoldEntry) -> int:
        """The frame at which the intro was over."""
        with suppress(BadRun, OSError, StopIteration):
            return next(read_buttons(run.path)).asked
        return first.frame or 0

    def entry(self, line: Line) -> GoldEntry:
        return read_entry(line)

    def scene(self, line: Line, earlier: Iterator[Line]) -> Scene:
        return read_scene(line, earlier)

    def final_scene(self, before: Scene, line: Line, summary: Summary) -> Scene:
        scene = super().final_scene(before, line, summary)
        return replace(scene, party=final_party(summary) or scene.party)

    def highlights(self, rows: Sequence[GoldRow]) -> Iterator[Clip]:
        return pick_clips(rows)
