"""Games that are registered under the entry point, through the commands."""

import json
import random
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path
from typing import Annotated

import pytest

from tallgrass import InputError, TallgrassError
from tallgrass.cli.flags import flags_of
from tallgrass.runs.reader import find_runs
from tallgrass_harness import Decision, Option, Outcome, play
from tallgrass_harness.cli import app, doctor
from tallgrass_harness.cli.options import PlayFlags
from tallgrass_harness.plugins import registry
from tallgrass_harness.plugins.game_class import RESERVED
from tallgrass_harness.runs.verify import Mismatch
from tests.support.runs import command, edit_setting, lasting, read_json, snapshot


class Guess:
    """Guess [b]each[/b] number."""

    def __init__(self, seed, rounds: Annotated[int, "How [i]long."] = 6, hints=False, log=print):
        self.secrets = random.Random(seed).choices(range(3), k=rounds)
        self.hints, self.right = hints, 0

    def next(self):
        if not self.secrets:
            return Outcome("won" if self.right > 2 else "lost")
        facts = {"left": len(self.secrets), "was": self.right, "hint": self.hints}
        numbers = self.secrets[:1] if self.hints else range(3)
        return Decision("guess", facts, "Which?", [Option(str(n), None, n) for n in numbers])

    def act(self, option):
        self.right += option.action == self.secrets.pop(0)

    def details(self):
        return {"versions": {"guess": "1.0"}}

    def summary(self):
        return {"right": self.right}


def clashing(seed, games=1):
    return Guess(seed)


def unmakeable(seed):
    raise ValueError("no board")


class Exiting(Guess):
    def __init__(self, seed, price: "Unimported" = None, rounds: "int" = 2):  # noqa: F821
        super().__init__(seed, rounds)

    def act(self, option):
        raise SystemExit(0)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    names = {"guess": "Guess", "clash": "clashing", "unmakeable": "unmakeable", "lost": "Missing"}
    names["exiting"] = "Exiting"
    entries = [EntryPoint(name, f"{__name__}:{what}", "") for name, what in names.items()]
    entries += [EntryPoint("twice", f"{__name__}:Guess", "")] * 2
    monkeypatch.setattr(registry, "entry_points", lambda group: entries)
    monkeypatch.chdir(tmp_path)
    registry.installed_plugins.cache_clear()
    monkeypatch.setattr(app, "app", app.make_app())
    monkeypatch.setattr(doctor, "check", doctor.make_check())
    yield
    registry.installed_plugins.cache_clear()


def played(*flags, out="runs"):
    command("play", "guess", "--scorer=random", f"--out={out}", *flags)
    return sorted(find_runs([Path(out)]), key=lambda run: run.details.seed)


def test_its_parameters_are_flags_that_a_resumed_run_keeps():
    [whole] = played("--rounds=9", "--seed=4", out="whole")
    [part] = played("--rounds=9", "--seed=4", "--max-decisions=3")
    assert part.details.json["parameters"] == {"rounds": 9, "hints": False}
    command("resume", part.path)
    assert lasting(part.path) == lasting(whole.path)
    assert len(lasting(part.path)) == 9


def test_its_games_that_a_batch_had_not_begun_get_their_parameters_and_seeds():
    whole = played("--rounds=9", "--seed=4", "--games=3", out="whole")
    command(
        "play",
        "guess",
        "--scorer=random",
        "--rounds=9",
        "--seed=4",
        "--games=3",
        "--batch-budget=0",
    )
    command("resume", "runs", "--batch-budget=1")
    runs = sorted(find_runs([Path("runs")]), key=lambda run: run.details.seed)
    assert [lasting(run.path) for run in runs] == [lasting(run.path) for run in whole]


def test_its_help_keeps_the_authors_words_as_they_are(capsys):
    command("play", "guess", "--help")
    shown = capsys.readouterr().out
    assert "Guess [b]each[/b] number." in shown
    assert "How [i]long." in shown
    assert "--log" not in shown


def test_a_run_from_python_is_the_registered_games(capsys):
    run = play(Guess(5), "random", seed=5, max_decisions=2)
    command("resume", run.path)
    command("replay", run.path, "--verify")
    assert "Verified 6 decisions: each state" in capsys.readouterr().out


def test_a_class_played_from_python_has_its_seed_and_parameters_on_record(capsys):
    run = play(Guess, "random", seed=5, parameters={"rounds": 9}, max_decisions=2)
    [whole] = played("--rounds=9", "--seed=5", out="whole")
    command("resume", run.path)
    assert lasting(run.path) == lasting(whole.path)


def test_a_game_that_was_made_already_is_never_played_again_under_other_parameters():
    other = play(Guess(0, rounds=9), "random", max_decisions=2, out="other")
    with pytest.raises(InputError, match="seed and parameters are not on record"):
        command("resume", other.path)
    play(Guess(0), "random")
    with pytest.raises(InputError, match="its parameters are not on record"):
        command("experiment", "runs", "--b=noise=1")


def test_a_game_that_exits_has_crashed():
    with pytest.raises(TallgrassError, match="crashed: SystemExit: 0; see"):
        command("play", "exiting", "--scorer=random", "--rounds=3")
    [run] = find_runs([Path("runs")])
    assert (run.summary.crashed, (run.path / "crash.log").exists()) == (True, True)


def test_doctor_lists_each_game_and_why_one_cannot_be_loaded():
    levels = {finding.subject: finding.level for finding in doctor.check()}
    assert [levels[name] for name in ("guess", "clash", "lost")] == ["ok", "FAIL", "FAIL"]


def test_no_parameter_can_take_the_name_of_a_shared_flag():
    assert {flag.name for flag in flags_of(PlayFlags)} - {"seed"} <= RESERVED


def test_a_player_that_cannot_be_loaded_says_why(monkeypatch):
    players = EntryPoints([EntryPoint("typo", f"{__name__}:Missing", "")])
    monkeypatch.setattr("tallgrass.scorers.lookup.entry_points", lambda group: players)
    with pytest.raises(InputError, match=r"the player typo cannot be loaded.*AttributeError"):
        play(Guess, "typo")


@pytest.mark.parametrize(
    ("parameters", "phrase"),
    [
        ({"rounds": 7}, "at decision 1, the game gives other facts"),
        ({"rounds": "six"}, "Expected `int`"),
        ({"log": "eval"}, "sets log, which Guess does not take"),
    ],
)
def test_a_run_that_is_not_this_games_is_refused_and_left_as_it_was(parameters, phrase):
    [run] = played("--max-decisions=3")
    edit_setting(run.path, parameters=parameters)
    before = snapshot(run.path)
    with pytest.raises(InputError, match=phrase):
        command("resume", run.path)
    assert snapshot(run.path) == before


def test_a_score_is_not_taken_on_the_summarys_word():
    [run] = played()
    (run.path / "summary.json").write_text(json.dumps(run.summary.json | {"right": 99}))
    with pytest.raises(Mismatch, match="99 for right"):
        command("replay", run.path, "--verify")


def test_a_run_of_another_version_is_verified_only_by_its_states(capsys):
    [run] = played()
    edit_setting(run.path, versions={"guess": "0.1"})
    command("replay", run.path, "--verify")
    assert "Verified 6 decisions: each state" in capsys.readouterr().out
    edit_setting(run.path, parameters={"rounds": 7})
    with pytest.raises(Mismatch, match=r"line 1, is wrong.*other versions: guess 0\.1"):
        command("replay", run.path, "--verify")


def experiment(capsys, *flags):
    capsys.readouterr()
    command("experiment", "runs", "--json", *flags)
    printed = json.loads(capsys.readouterr().out)
    return printed["report"]["experiments"][0], find_runs([Path(printed["out"])])


def test_an_experiment_changes_a_parameter_and_compares_every_pair(capsys):
    sources = played("--games=12")
    found, runs = experiment(capsys, "--b=hints=on")
    right = found["differences"]["right"]
    assert (found["better"], found["better_by"], right["pairs"], right["b"]) == (
        "b",
        "finished",
        12,
        6,
    )
    assert right["a"] == pytest.approx(sum(run.summary.numbers["right"] for run in sources) / 12)
    command("report", runs[0].path.parent)
    assert "B is better" in capsys.readouterr().out
    command("replay", runs[0].path, "--verify")


def test_an_experiment_begins_after_a_decision_with_another_player(capsys):
    [source] = played()
    found, runs = experiment(capsys, "--from=decision=2", "--b=scorer=markers")
    models = {run.details.experiment.variant: [x.model for x in run.decisions()] for run in runs}
    assert models == {"a": ["random"] * 6, "b": ["random"] * 2 + ["markers"] * 4}
    assert found["pairs"][0]["b"]["decisions"] == 4
    assert read_json(source.path / "run.json") == source.details.json


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--b=rounds=6", "alike"),
        ("--b=rounds=many", "takes a whole number"),
        ("--b=size=3", "one of scorer, model, battle-model, noise, fixed-noise, rounds, hints"),
        ("--b=hints=on --from=decision=2", "changes the game from its start"),
        ("--b=noise=1 --from=decision=6", "no run there goes on after decision 6"),
        ("--b=noise=1 --from=badges=1", "start or decision=N"),
        ("--b=noise=1 --until=red", "leave --until out"),
    ],
)
def test_a_wrong_experiment_is_refused_before_a_folder_is_made(flags, phrase):
    played()
    with pytest.raises(InputError, match=phrase):
        command("experiment", "runs", *flags.split())
    assert not list(Path("runs").glob("experiment*"))


@pytest.mark.parametrize(
    ("game", "phrase"),
    [
        ("lost", "cannot be loaded.*AttributeError"),
        ("absent", "no game 'absent' is installed, only .*guess"),
        ("twice", "two packages register it"),
        ("clash", "games is a flag of every game"),
        ("unmakeable", "crashed before it began: ValueError: no board"),
    ],
)
def test_a_game_that_cannot_be_played_says_why_once(game, phrase, capsys):
    with pytest.raises(TallgrassError, match=phrase):
        command("play", game, "--scorer=random", "--games=5")
    assert "Error" not in capsys.readouterr().err
