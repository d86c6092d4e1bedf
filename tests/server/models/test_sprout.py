"""The model that ships in the package."""

import json
import re
from dataclasses import replace

import pytest

from tallgrass import Client, InvalidRequest, UnknownModel
from tallgrass.scorers.embedded import embedded_scorer
from tallgrass.system.files import read_request
from tallgrass_server.models.locate import Source, locate
from tests.support.processes import ENVIRONMENT, ROOT, STAND_IN, serving, tallgrass
from tests.support.runs import read_json

FOLDER = locate(Source.parse("sprout")).folder


def test_it_is_small_and_has_one_revision():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 10_000_000
    assert re.fullmatch("[0-9a-f]{12}", locate(Source.parse("Sprout")).revision)
    with pytest.raises(UnknownModel, match="no other revision"):
        Source.parse("sprout@main")


def test_a_folder_of_its_name_does_not_stand_in_for_it(tmp_path, monkeypatch):
    (tmp_path / "sprout").mkdir()
    monkeypatch.chdir(tmp_path)
    assert [Source.parse(name).folder for name in ("sprout", "./sprout")] == [
        FOLDER,
        tmp_path / "sprout",
    ]


def test_it_is_the_embedded_default_needs_no_download_and_beats_the_heuristic_bot(tmp_path):
    offline = ENVIRONMENT | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    flags = ["--games=20", "--jobs=4", f"--out={tmp_path / 'runs'}", "--json"]
    for module in ("dis", "psutil", "random"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('a file of the user has run')")
    played = tallgrass("play", "showdown", *flags, env=offline, cwd=tmp_path)
    assert played.returncode == 0, played.stderr
    [group] = json.loads(played.stdout)["report"]["showdown"]
    # A player at chance wins one in a hundred.
    assert group["wins"] >= 8
    [model] = read_json(next(tmp_path.glob("runs/*/run.json")))["models"]
    assert model["name"] == "sprout"


def test_unasked_it_answers_only_what_it_was_made_for_and_named_it_answers_anything():
    ticket, game = (
        read_request(ROOT / f"examples/{n}.json") for n in ("three-questions", "gold-decision")
    )
    with embedded_scorer([""]) as address, Client(address) as client:
        assert client.score(game).choices["action"].probabilities["Use WATER GUN"] > 0.8
        for unfit in (
            ticket,
            replace(game, state="text"),
            replace(game, questions=ticket.questions),
        ):
            with pytest.raises(InvalidRequest, match=r"would mean nothing.*--model"):
                client.score(unfit)
        assert client.score(replace(ticket, model="sprout")).model == "sprout"


def test_the_embedded_scorer_says_that_it_loads_and_nothing_after():
    result = tallgrass("score", ROOT / "examples/gold-decision.json", env=STAND_IN)
    *before, last = result.stderr.splitlines()
    assert (result.returncode, len(before) <= 1, last.startswith("Loading sprout")) == (
        0,
        True,
        True,
    )


def test_the_readmes_example_gets_the_answer_that_it_shows(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    with serving(tmp_path, "--model=sprout", "--in-process") as server:
        exec(code.replace("grpc://127.0.0.1:7070", server.address))
    assert capsys.readouterr().out.strip() == code.rpartition("# ")[2].strip()
