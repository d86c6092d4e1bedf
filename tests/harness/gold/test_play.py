"""The real game. These need the user's cartridge."""

import json
import shutil
import signal
import subprocess
from contextlib import closing

import psutil
import pytest

from tallgrass_harness.gold.cartridge.tables import MoveData, Tables
from tallgrass_harness.gold.game import Gold
from tallgrass_harness.gold.machine.buttons import Button
from tallgrass_harness.gold.machine.emulator import Emulator
from tallgrass_harness.gold.world.maps import read_maps
from tallgrass_harness.gold.world.names import name_maps
from tests.support.gold import ROM, cartridge, needs_cartridge
from tests.support.processes import COMMAND, ENVIRONMENT, running, tallgrass, wait_until
from tests.support.runs import read_json, read_lines

pytestmark = needs_cartridge


class Player:
    """Plays by the options' labels alone."""

    def __init__(self, game):
        self.game, self.places, self.battles_won = game, set(), 0

    def take(self, *starts):
        options = self.game.next().options
        exact = [o for start in starts for o in options if o.label == start]
        found = exact or [o for start in starts for o in options if o.label.startswith(start)]
        assert found, f"no {starts} among {[o.label for o in options]}"
        result = self.game.act(found[0]).result
        self.places.add(result["place"])
        return result

    def do(self, *labels, answer="YES"):
        """Take each overworld option until it works, dealing with what comes up on the way."""
        for label in labels:
            for _ in range(30):
                result = self.take(label)
                self.finish(answer)
                if not result["failure"]:
                    break
            assert not result["failure"]

    def finish(self, answer="YES"):
        while (decision := self.game.next()).kind != "overworld":
            result = self.take("Use" if decision.kind == "battle" else answer, "Press A")
            self.battles_won += "EXP." in result["text"]

    @property
    def facts(self):
        return self.game.next().facts


@pytest.fixture
def player():
    with closing(Gold(cartridge(), seed=0)) as game:
        player = Player(game)
        player.do("Go to NEW BARK TOWN home", "Go to NEW BARK TOWN", "Go to NEW BARK TOWN lab")
        player.do("Examine the ball #2", "Go to NEW BARK TOWN", "Go west to ROUTE 29")
        yield player


def play(out, *arguments):
    result = tallgrass("play", "gold", "--rom", ROM, "--out", out, "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["runs"]


def test_the_tables_hold_the_whole_world():
    maps, tables = read_maps(cartridge()), Tables(cartridge())
    warps = [warp for map_ in maps.values() for warp in map_.warps]
    assert (len(maps), len(set(name_maps(maps).values()))) == (368, 368)
    assert (len(warps), sum(warp.destination is None for warp in warps)) == (1241, 6)
    assert sum(len(map_.connections) for map_ in maps.values()) == 142
    assert sum(len(map_.signs) for map_ in maps.values()) == 761
    assert (tables.species(250), tables.species_types(250)) == ("HO-OH", ("FIRE", "FLYING"))
    assert (tables.move(57), tables.item(5)) == (MoveData("SURF", "WATER", 95), "POKé BALL")


def test_the_intro_ends_in_the_bedroom_and_is_logged_as_a_rule():
    with closing(Gold(cartridge(), seed=0)) as game:
        facts = game.next().facts
        assert (facts["place"], facts["tile"]) == ("NEW BARK TOWN bedroom", "(3, 3)")
        assert Player(game).take("Wait")["rules"] == ["intro", "default-name"]


def test_labels_alone_get_a_starter_enter_eight_maps_and_win_a_battle(player):
    player.do("Walk in the tall grass", "Go west to CHERRYGROVE CITY")
    player.do("Go to CHERRYGROVE CITY Pokémon Center", "Talk to the nurse")
    player.do("Go to CHERRYGROVE CITY", "Go to CHERRYGROVE CITY mart")
    assert player.facts["party"][0].startswith("TOTODILE")
    player.do("Go to CHERRYGROVE CITY", "Go north to ROUTE 30")
    assert len(player.places) >= 8
    assert player.battles_won >= 1
    assert [milestone["name"] for milestone in player.game.progress()["milestones"]] == ["starter"]


def test_the_first_errand_a_shop_a_catch_and_a_switch(player):
    player.do("Go west to CHERRYGROVE CITY", "Go north to ROUTE 30", "Go to ROUTE 30 room")
    player.do("Go to ROUTE 30", "Go south to CHERRYGROVE CITY", "Go east to ROUTE 29")
    player.do("Go east to NEW BARK TOWN", "Go to NEW BARK TOWN lab", "Talk to Prof. Elm")
    player.do("Go to NEW BARK TOWN", "Go west to ROUTE 29", "Go west to CHERRYGROVE CITY")
    player.do("Go to CHERRYGROVE CITY Pokémon Center", "Talk to the nurse")
    player.do("Go to CHERRYGROVE CITY", "Go to CHERRYGROVE CITY mart")
    money = player.facts["money"]
    for label in ("Talk to the clerk", "BUY", "POKé BALL", "Press UP", "Press A", "YES"):
        player.take(label)
    player.finish("Go back")
    assert (player.facts["money"], "POKé BALL x7" in player.facts["bag"]) == (money - 400, True)
    player.do("Go to CHERRYGROVE CITY", "Go east to ROUTE 29")
    while len(player.facts["party"]) < 2:
        player.take("Throw POKé BALL", "NO", "Walk in the tall grass")
    player.finish("NO")
    while player.game.next().kind != "battle":
        player.take("Walk in the tall grass")
    caught = player.facts["party"][1].partition(",")[0]
    assert player.take(f"Switch to {caught}")["failure"] is None
    assert player.facts["yours"].startswith(caught)


@pytest.mark.timeout(1500)
def test_random_plays_2000_decisions_on_five_seeds(tmp_path):
    arguments = ["--scorer=random", "--max-decisions=2000", "--games=5", "--jobs=2"]
    runs = play(tmp_path, *arguments)
    assert [(run["outcome"], run["decisions"]) for run in runs] == [("limit", 2000)] * 5
    assert len({run["ram_hash"] for run in runs}) == 5


def test_a_seed_gives_the_same_game_and_its_buttons_rebuild_it(tmp_path):
    runs = [play(tmp_path, "--scorer=random", "--max-decisions=300")[0] for _ in range(2)]
    first, second = (read_lines(tmp_path / run["run_id"] / "decisions.jsonl") for run in runs)
    assert "battle" in runs[0]["decisions_by_kind"]
    assert [line | {"latency_ms": 0} for line in first] == [x | {"latency_ms": 0} for x in second]
    with closing(Emulator(cartridge().data)) as emulator:
        presses = read_lines(tmp_path / runs[0]["run_id"] / "buttons.jsonl")
        for line, record in zip(first, presses, strict=True):
            for frame, button in [*record["changes"], (line["frame"], None)]:
                while emulator.frame < frame:
                    emulator.tick()
                emulator.hold(Button[button] if button else None)
            assert emulator.ram_hash() == line["ram_hash"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_embedded_scorer_goes_with_the_game_and_nothing_is_written_beside_the_cartridge(
    models, tmp_path, ending
):
    shelf, data = tmp_path / "shelf", tmp_path / "data"
    shelf.mkdir()
    shutil.copy(ROM, shelf / "gold")
    command = [COMMAND, "play", "gold", "--rom=gold", f"--model={models['llama']}"]
    environment = ENVIRONMENT | {"XDG_DATA_HOME": str(data)}
    with subprocess.Popen(command, cwd=shelf, env=environment) as game:
        log = wait_until(lambda: next(data.glob("tallgrass/runs/*/decisions.jsonl"), None))
        wait_until(lambda: log.read_bytes().count(b"\n") >= 5)
        family = psutil.Process(game.pid).children(recursive=True)
        assert "tritonserver" in [process.name() for process in family]
        game.send_signal(ending)
    wait_until(lambda: not running(family))
    assert [file.name for file in shelf.iterdir()] == ["gold"]
    if ending != signal.SIGKILL:
        summary = read_json(log.with_name("summary.json"))
        assert (game.returncode, summary["outcome"]) == (130, "interrupted")
        assert summary["decisions"] == len(read_lines(log))
