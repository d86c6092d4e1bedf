"""Upstream's names for models, and `serve --alias`."""

import hashlib
from collections import defaultdict

import httpx
import pytest

from tallgrass import Client, InputError, Noul, Request, UnknownModel
from tallgrass_server.models import instruction
from tallgrass_server.serving.model_set import ModelOptions, ModelSet
from tests.support.processes import STAND_IN, serving
from tests.support.tiny_models import write_tokenizer

FULL, FLASH = "bobcat-1.1", "bobcat-flash-1.1"
UPSTREAMS = ("jev-latest", "jev-preview", "bobcat-latest", "bobcat-flash-latest")


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Gives each name that a request can use, with the model that it leads to."""
    monkeypatch.setattr(instruction, "BOBCAT_SHA256", hashlib.sha256(b"Text").hexdigest())
    monkeypatch.chdir(tmp_path)
    for name in (FULL, FLASH, "plain"):
        (write_tokenizer(tmp_path / name) / instruction.KEPT_AS).write_text("Text")

    def host(models="", cascade="", aliases=()):
        options = ModelOptions(models.split(), "auto", {}, None, cascade.split(), aliases=aliases)
        served = ModelSet(options, weights=False).host(defaultdict(object))
        return {name: model.info.name for name, model in served.items()}

    return host


@pytest.mark.parametrize(
    ("models", "cascade", "expected"),
    [
        ("plain", "", ["plain", None, None]),
        (f"plain {FULL}", "", ["plain", FULL, FULL]),
        (FLASH, "", [FLASH, FLASH, FLASH]),
        (f"{FLASH} {FULL}", "", [FLASH, FULL, FLASH]),
        ("", f"{FLASH} {FULL}", ["cascade", "cascade", "cascade"]),
        ("", f"plain {FULL}", ["cascade", FULL, FULL]),
    ],
)
def test_jev_names_lead_to_the_default_and_bobcat_names_to_a_bobcat(
    host, models, cascade, expected
):
    assert list(map(host(models, cascade).get, UPSTREAMS)) == [expected[0], *expected]


def test_an_alias_can_lead_to_a_cascade_and_move_one_of_upstreams_names(host):
    aliases = ["bobcat-2=cascade", f"bobcat-latest={FULL}", "jev-latest=./plain"]
    names = host("./plain", f"{FLASH} {FULL}", aliases)
    assert [names[alias.partition("=")[0]] for alias in aliases] == ["cascade", FULL, "plain"]


@pytest.mark.parametrize(
    ("aliases", "phrase"),
    [
        (["plain"], "takes NAME=MODEL"),
        (["=plain"], "takes NAME=MODEL"),
        (["a=absent"], f"none of plain, {FULL}, cascade"),
        ([f"plain={FULL}"], "which a hosted model has"),
        (["a=plain", f"a={FULL}"], "two models"),
        (["bobcat-latest=plain"], "pass plain off as a Bobcat"),
        (["sanghwa-na/Bobcat-2=cascade"], "pass cascade off as a Bobcat"),
    ],
)
def test_a_wrong_alias_is_refused(host, aliases, phrase):
    with pytest.raises(InputError, match=phrase):
        host(cascade=f"plain {FULL}", aliases=aliases)


def test_an_alias_holds_on_both_ports_and_is_counted_as_its_model(tmp_path):
    flags = ["--model=sprout", "--alias=jev-1.13.0=sprout", "--in-process"]
    with serving(tmp_path, *flags, env=STAND_IN) as server:
        for address in (server.address, server.http):
            with Client(address) as client:
                for name in ("jev-1.13.0", "jev-latest", "jev-preview"):
                    assert client.score(Request("s", {"q": Noul()}, model=name)).model == "sprout"
                with pytest.raises(UnknownModel, match=r"hosts sprout\. .*--alias NAME=MODEL"):
                    client.score(Request("s", {"q": Noul()}, model="bobcat-latest"))
                assert [model.name for model in client.info().models] == ["sprout"]
        with httpx.Client(base_url=server.http, trust_env=False) as web:
            web.post("/v1/progress", json={"model": "jev-1.13.0", "new_decisions": 5})
            rows = web.get("/v1/costs?by=model").json()["rows"]
        [row] = [row for row in rows if row["decisions"]]
        assert (row["names"], row["requests"], row["decisions"]) == (["sprout"], 6, 5)
        assert server.metric("tallgrass_requests_total", model="sprout", code="OK") == 6
