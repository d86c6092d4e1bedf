"""The model that ships in the package."""

import json
import re

import pytest

from tallgrass import UnknownModel
from tallgrass_server.models.locate import Source, locate
from tests.support.processes import ENVIRONMENT, tallgrass
from tests.support.runs import read_json

FOLDER = locate(Source.parse("sprout")).folder


def test_it_is_small_and_has_one_revision():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 10_000_000
    assert re.fullmatch("[0-9a-f]{12}", locate(Source.parse("Sprout")).revision)
    with pytest.raises(UnknownModel, match="no other revision"):
        Source.parse("sprout@main")


def test_it_is_the_embedded_default_needs_no_download_and_beats_the_heuristic_bot(tmp_path):
    offline = ENVIRONMENT | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    flags = ["--games=20", "--jobs=4", f"--out={tmp_path / 'runs'}", "--json"]
    played = tallgrass("play", "showdown", *flags, env=offline)
    [group] = json.loads(played.stdout)["report"]["showdown"]
    # A player at chance wins one in a hundred.
    assert group["wins"] >= 8
    [model] = read_json(next(tmp_path.glob("runs/*/run.json")))["models"]
    assert model["name"] == "sprout"
