"""The real game. These need the user's cartridge."""

import json
import shutil
import signal
import subprocess
from contextlib import closing

import psutil
import pytest

from tallgrass_harness.games.gold.cartridge.tables import MoveData, Tables
from tallgrass_harness.games.gold.game import Gold
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.emulator import Emulator
from tallgrass_harness.games.gold.settings import GoldSettings
from tallgrass_harness.games.gold.world.maps import read_maps
from tallgrass_harness.games.gold.world.names import name_maps
from tallgrass_harness.players.rules import ReferencePlayer
from tests.support.gold import ROM, Player, cartridge, needs_cartridge
from tests.support.processes import COMMAND, ENVIRONMENT, running, tallgrass, wait_until
from tests.support.runs import read_json, read_lines

pytestmark = needs_cartridge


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
    assert (tables.moves[57], tables.items[5].name) == (
        MoveData("SURF", "WATER", 95, 100, 15, 57, effect=0),
        "POKé BALL",
    )


def test_the_intro_ends_in_the_bedroom_and_is_logged_as_a_rule():
    with closing(Gold(cartridge(), seed=0)) as game:
        assert game.next().facts["place"] == "NEW BARK TOWN bedroom"
        assert game._driver.field().tile == (3, 3)
        assert Player(game).take("Wait")["rules"] == ["intro", "default-name"]


def test_labels_alone_get_a_starter_enter_eight_maps_and_win_a_battle(player):
    said = player.take("Walk in the tall grass")["text"]
    while player.game.next().kind == "battle":
        said = player.take("Use SCRATCH")["text"]
    assert "EXP." in said
    player.do("Go west to CHERRYGROVE CITY")
    player.do("Go to CHERRYGROVE CITY Pokémon Center", "Talk to the nurse")
    player.do("Go to CHERRYGROVE CITY", "Go to CHERRYGROVE CITY mart")
    assert player.facts["party"][0].startswith("TOTODILE")
    player.do("Go to CHERRYGROVE CITY", "Go north to ROUTE 30")
    assert len(player.places) >= 8
    assert [milestone["name"] for milestone in player.game.summary()["milestones"]] == ["starter"]


def test_the_seed_sets_the_clock_and_the_references_starter():
    found = set()
    for seed in range(3):
        with closing(Gold(cartridge(), seed)) as game:
            while not (decision := game.next()).facts["party"]:
                choice = ReferencePlayer(seed).score(decision.request()).choices["action"].choice
                game.act(decision.option(choice))
            found.add((Player(game).time, Player(game).party[0]))
    assert found == {
        ("Monday 10:00", "CYNDAQUIL"),
        ("Monday 17:00", "TOTODILE"),
        ("Monday 0:00", "CYNDAQUIL"),
    }


def test_a_run_without_progress_ends_as_stuck_with_the_step_and_a_save(tmp_path):
    flags = ["--rom", ROM, "--scorer=random", "--stuck-after=5", "--out", tmp_path, "--json"]
    result = tallgrass("play", "gold", *flags)
    [run] = json.loads(result.stdout)["runs"]
    assert (result.returncode, run["outcome"], run["decisions"] >= 5) == (1, "stuck", True)
    assert run["reason"].startswith(f"5 decisions without progress on “{run['step']}”")
    assert (tmp_path / run["run_id"] / "saves/last.state").exists()


def test_a_walkthrough_of_ones_own_can_leave_it_to_the_scorer_whether_a_step_is_done(tmp_path):
    steps = ['do = "Wait a moment"\ndone.ask = true', 'done.badge = "ZEPHYR"']
    text = "".join(f'[[step]]\ngoal = "Goal {n}"\n{step}\n' for n, step in enumerate(steps))
    (tmp_path / "1.toml").write_text(f'format_version = 1\ntitle = "Mine"\n{text}')
    with closing(Gold(cartridge(), 0, GoldSettings(walkthrough=str(tmp_path)))) as game:
        player, goals = Player(game), []
        for label in ("Wait a moment", "Not yet", "Wait a moment", "It is done"):
            player.take(label)
            goals.append(player.facts["walkthrough"]["goal"])
    assert goals == ["Goal 0"] * 3 + ["Goal 1"]


@pytest.mark.timeout(1500)
@pytest.mark.parametrize("name", ["random", "markers"])
def test_the_controls_play_on_with_no_crash_or_hang(tmp_path, name, full_size):
    decisions, games = (2000, 5) if full_size else (400, 2)
    flags = [f"--scorer={name}", f"--max-decisions={decisions}", f"--games={games}", "--jobs=2"]
    runs = play(tmp_path, *flags, f"--stuck-after={decisions + 1}")
    assert [(run["outcome"], run["decisions"]) for run in runs] == [("limit", decisions)] * games
    assert len({run["ram_hash"] for run in runs}) == games


def test_a_seed_gives_the_same_game_and_its_buttons_rebuild_it(tmp_path):
    runs = [play(tmp_path, "--scorer=markers", "--max-decisions=200")[0] for _ in range(2)]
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
    cartridges, data = tmp_path / "cartridges", tmp_path / "data"
    cartridges.mkdir()
    shutil.copy(ROM, cartridges / "gold")
    command = [COMMAND, "play", "gold", "--rom=gold", f"--model={models['llama']}"]
    environment = ENVIRONMENT | {"XDG_DATA_HOME": str(data)}
    with subprocess.Popen(command, cwd=cartridges, env=environment) as game:
        log = wait_until(lambda: next(data.glob("tallgrass/runs/*/decisions.jsonl"), None))
        wait_until(lambda: log.read_bytes().count(b"\n") >= 5)
        family = psutil.Process(game.pid).children(recursive=True)
        assert "tritonserver" in [process.name() for process in family]
        game.send_signal(ending)
    wait_until(lambda: not running(family))
    assert [file.name for file in cartridges.iterdir()] == ["gold"]
    if ending != signal.SIGKILL:
        summary = read_json(log.with_name("summary.json"))
        assert (game.returncode, summary["outcome"]) == (130, "interrupted")
        assert summary["decisions"] == len(read_lines(log))
