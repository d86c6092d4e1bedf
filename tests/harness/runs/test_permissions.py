"""A folder alone sends no secret and loads no model, and sprout answers only what it knows."""

import os
import shlex
import shutil
from pathlib import Path

import pytest
from msgspec.structs import asdict

from tallgrass import InputError, Unavailable
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Settings
from tallgrass_harness.cli.results import suggest_resume
from tallgrass_harness.games.gold.plugin import GoldPlugin
from tallgrass_harness.games.showdown.cli import login_uses
from tallgrass_harness.games.showdown.online.account import Account
from tallgrass_harness.games.showdown.plugin import ShowdownPlugin
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.runner.jobs import next_player
from tallgrass_harness.runs.permissions import allow_flags, uses_of
from tallgrass_harness.viewer.api import Api
from tests.support import gold_experiments, gold_runs
from tests.support.processes import ROOT
from tests.support.runs import command, edit_setting, read_json, snapshot
from tests.support.system_one import even_reply, other_server

KEY, PASSWORD = "TALLGRASS_API_KEY", "TALLGRASS_SHOWDOWN_PASSWORD"
EMBEDDED = {"scorer": "embedded", "settings": asdict(Settings(model="./theirs"))}


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    for name in [name for name in os.environ if name.startswith("TALLGRASS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv(KEY, "secret")
    monkeypatch.setenv(PASSWORD, "secret")


@pytest.fixture
def battle(tmp_path):
    return shutil.copytree(ROOT / "tests/released/525a027/runs/interrupted", tmp_path / "battle")


@pytest.fixture
def scorer():
    def respond(path, headers, body):
        respond.heard.append(headers["Authorization"])
        if body is None:
            return 404, b""
        return (503, {"error": "away"}) if respond.is_away else (200, even_reply(body))

    respond.heard, respond.is_away = [], False
    with other_server(respond) as respond.address:
        yield respond


def refused(folder, *arguments):
    """Gives the flags that the error says to add."""
    before = snapshot(folder)
    with pytest.raises(InputError, match="on the word of a run folder alone") as refusal:
        command(*arguments)
    assert snapshot(folder) == before
    return shlex.split(str(refusal.value).rpartition(" add ")[2])


@pytest.mark.parametrize("named_by", ["--allow", "--scorer", "the environment"])
def test_the_key_goes_to_a_runs_scorer_once_the_user_names_it(
    battle, scorer, monkeypatch, named_by
):
    edit_setting(battle, scorer=scorer.address)
    monkeypatch.setenv("TALLGRASS_SCORER", f"{scorer.address}/other")
    flags = refused(battle, "resume", battle)
    assert (flags, scorer.heard) == ([f"--allow={scorer.address}"], [])
    flags = [named_by, scorer.address]
    if named_by == "the environment":
        monkeypatch.setenv("TALLGRASS_SCORER", flags.pop())
        flags.clear()
    command("resume", battle, "--max-decisions=5", *flags)
    assert set(scorer.heard) == {"Bearer secret"}


def test_what_needs_no_flag(monkeypatch):
    for name in ("reference", "embedded", "grpc://127.0.0.1:7070", "http://localhost:7071/"):
        assert not list(uses_of(name, Settings(battle_model="sprout")))
    for name in (KEY, PASSWORD):
        monkeypatch.delenv(name)
    assert not list(uses_of("grpc://127.0.0.1:1", Settings("any")))
    assert not login_uses("ws://127.0.0.1:1")


def test_the_command_that_a_stopped_batch_prints_goes_on_with_it_alone(battle, scorer, capsys):
    edit_setting(battle, **EMBEDDED)
    flags = [f"--scorer={scorer.address}", f"--out={battle.parent}", "--games=2", "--jobs=2"]
    scorer.is_away = True
    with pytest.raises(Unavailable, match="away"):
        command("play", "showdown", *flags, "--wait=0", "--max-decisions=1")
    scorer.is_away = False
    command(*shlex.split(capsys.readouterr().err.partition("To go on: tallgrass")[2]))
    assert {read_json(f)["outcome"] for f in battle.parent.glob("show*/summary.json")} == {"limit"}


def test_that_command_has_the_cartridge_and_each_model(tmp_path, capsys, monkeypatch):
    runs = [StoredRun.read(gold_runs.write(tmp_path, seed, None, 1)) for seed in range(2)]
    uses, rom = list(uses_of("embedded", Settings("a", "b"))), Path("my gold.gbc")
    suggest_resume(runs, [*allow_flags(uses), *GoldPlugin("gold", rom).resume_flags()])
    assert f"resume {tmp_path} --allow=a --allow=b '--rom={rom}'\n" in capsys.readouterr().err
    monkeypatch.setenv("TALLGRASS_ROM", str(rom))
    assert GoldPlugin("gold", rom).resume_flags() == []


def test_no_model_is_loaded_for_a_folder_alone(battle):
    edit_setting(battle, scorer="embedded", settings=asdict(Settings("./one", "./other")))
    assert refused(battle, "resume", battle) == ["--allow=./one", "--allow=./other"]
    assert refused(battle, "resume", battle, "--model=sprout") == ["--allow=./other"]
    edit_setting(battle, scorer="random")
    assert "--allow=./one" in refused(battle, "resume", battle, "--scorer=embedded")


def test_a_save_that_is_refused_gets_no_new_folder(tmp_path):
    save = gold_runs.write(tmp_path, 0, "limit", 10, details=EMBEDDED) / "saves/000010.state"
    assert refused(tmp_path, "resume", save) == ["--allow=./theirs"]


def test_a_runs_server_gets_no_login_unless_it_is_named_and_no_command_of_the_folders(
    battle, scorer
):
    server = scorer.address.replace("http", "ws")
    edit_setting(battle, server=server, user="Red", room="battle-1\n/pm them")
    login = f"--login-server={scorer.address}"
    assert refused(battle, "resume", battle, login) == [f"--allow={server}"]
    with pytest.raises(InputError, match="is no battle's room"):
        command("resume", battle, login, f"--allow={server}")
    assert not scorer.heard


def test_a_login_crosses_no_network_in_the_clear(monkeypatch):
    far, login = "ws://sim.invalid/", "https://login.invalid/"
    with pytest.raises(InputError, match="must be wss://"):
        Account(far, "Red", login)
    with pytest.raises(InputError, match="must be https://"):
        Account("wss://sim.invalid/", "Red", "http://login.invalid/")
    monkeypatch.delenv(PASSWORD)
    assert Account(far, "Red", login).assertion("challenge") == ""


def pairs(folder, *both):
    return gold_experiments.pairs(folder, "rules=off", both=both, where="start")


@pytest.mark.parametrize(
    ("details", "change", "phrase"),
    [
        ({"scorer": "grpc://127.0.0.1:1"}, "scorer=grpc://127.0.0.1:1", "add --both=scorer=grpc"),
        (EMBEDDED, "model=./theirs", "add --both=model=./theirs"),
        ({"scorer": "embedded"}, "model=sprout", "another cartridge.* --both model=NAME"),
    ],
)
def test_an_experiment_takes_from_a_run_only_what_the_user_names(tmp_path, details, change, phrase):
    gold_runs.write(tmp_path, 0, "limit", 10, details=details)
    with pytest.raises(InputError, match=phrase):
        pairs(tmp_path)
    assert not (tmp_path / "experiment-1").exists()
    assert len(pairs(tmp_path, change)) == 2


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("play showdown --no-facts", "battles with facts off"),
        ("play showdown --format=gen7randombattle", "the format 'gen7randombattle'"),
        ("ablate", "battles with facts off"),
    ],
)
def test_sprout_plays_unnamed_only_what_it_was_made_for(tmp_path, arguments, phrase):
    with pytest.raises(InputError, match=f"not made for {phrase}.* --model NAME"):
        command(*arguments.split(), "--out", tmp_path)
    assert not list(tmp_path.iterdir())


def test_sprout_takes_over_or_is_asked_again_only_where_it_was_made_for(battle):
    assert (
        next_player(StoredRun.read(battle), ShowdownPlugin("showdown"), "embedded", {})[0]
        == "embedded"
    )
    edit_setting(battle, format="gen7randombattle")
    with pytest.raises(InputError, match="not made for the format"):
        command("resume", battle, "--scorer=embedded")
    for flag in ("model", "battle_model"):
        _, settings = next_player(
            StoredRun.read(battle), ShowdownPlugin("showdown"), "embedded", {flag: "sprout"}
        )
        assert settings.model_for("battle") == "sprout"
    ask = Api(battle, Plugins()).writes["ask"]
    with pytest.raises(InputError, match="in the Model box"):
        ask({"run": "battle", "n": "1", "scorer": "embedded", "model": ""})
