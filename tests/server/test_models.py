import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tallgrass import InputError, TallgrassError, UnknownModel
from tallgrass_server.engines.settings import choose_engine, engine_arguments, parse_arguments
from tallgrass_server.models import instruction
from tallgrass_server.models.catalogue import Temperatures, find_card
from tallgrass_server.models.locate import Source, locate
from tests.support.processes import assert_refused, tallgrass

TEXT = "A stand-in for the system text."
MODULE = (
    'raise SystemExit("run!")\nOTHER = "x"\nSYSTEM = ("A stand-in for "\n "the system text.")\n'
)


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A local web server in upstream's place, with a text whose hash is taken for Bobcat's."""
    file = tmp_path / "site/readout.py"
    file.parent.mkdir()
    file.write_text(MODULE)
    web = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent))
    threading.Thread(target=web.serve_forever, args=[0.01]).start()
    url = f"http://127.0.0.1:{web.server_port}/readout.py"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(instruction, "BOBCAT_SOURCE", url)
    monkeypatch.setattr(instruction, "BOBCAT_SHA256", hashlib.sha256(TEXT.encode()).hexdigest())
    yield file
    web.shutdown()
    web.server_close()


@pytest.fixture
def copy(models, tmp_path):
    return lambda name: shutil.copytree(models["llama"], tmp_path / name)


def find(folder, file=None):
    return locate(Source.parse(str(folder)), file)


def test_bobcats_text_is_fetched_parsed_and_kept_beside_the_weights(upstream, copy):
    folder = copy("bobcat-flash-1.2")
    model = find(folder)
    assert model.instruction == (folder / instruction.KEPT_AS).read_text() == TEXT
    assert model.card.temperatures == Temperatures(0.594604, 0.353553, 0.529732)
    upstream.unlink()
    assert find(folder).instruction == TEXT


@pytest.mark.parametrize("content", [MODULE, TEXT, f"\ufeff{TEXT} \r\n"])
def test_bobcats_text_can_come_from_a_file(upstream, copy, tmp_path, content):
    upstream.unlink()
    (tmp_path / "given").write_bytes(content.encode())
    assert find(copy("bobcat-1.1"), tmp_path / "given").instruction == TEXT


@pytest.mark.parametrize("where", ["upstream", "given", "kept"])
def test_bobcat_is_never_served_with_another_text(upstream, copy, tmp_path, where):
    folder = copy("bobcat-1.1")
    files = {
        "upstream": upstream,
        "given": tmp_path / "given",
        "kept": folder / instruction.KEPT_AS,
    }
    files[where].write_text(MODULE.replace("stand-in", "forgery"))
    with pytest.raises(InputError, match="never served with another"):
        find(folder, files[where] if where == "given" else None)
    assert (folder / instruction.KEPT_AS).exists() == (where == "kept")


def test_an_unreachable_upstream_names_the_way_round(upstream, copy):
    upstream.unlink()
    with pytest.raises(TallgrassError, match="--instruction FILE"):
        find(copy("bobcat-1.1"))


def test_a_renamed_bobcat_is_still_bobcat(upstream, copy, capsys):
    folder = copy("my-model")
    assert find(folder).instruction == instruction.OWN_INSTRUCTION
    (folder / "bobcat-identifiers.json").write_text("{}")
    assert find(folder).instruction == TEXT
    assert "not calibrated" in capsys.readouterr().err


def test_names_find_their_cards(copy):
    assert Source.parse("Bobcat-1.3").card.revision == "6bfa8035ec85ac777df910307d20b171d97c2a7b"
    assert Source.parse("sanghwa-na/bobcat-1.1@abc").card.revision == "abc"
    assert Source.parse("sanghwa-na/bobcat-9").card.bobcat
    assert not Source.parse("someone/bobcat-1.1").card.bobcat
    snapshot = copy("models--sanghwa-na--bobcat-1.1/snapshots/abc")
    assert Source.parse(str(snapshot)).card == find_card("bobcat-1.1")


@pytest.mark.parametrize("name", ["bobcat", "./absent", "/absent", "a/b/c"])
def test_an_unknown_name_lists_the_catalogue(name):
    with pytest.raises(UnknownModel, match=r"bobcat-flash-1\.1-fp8"):
        Source.parse(name)


def test_missing_weights_and_a_bare_adapter_are_named(copy):
    folder = copy("model")
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"lacks model\.safetensors"):
        find(folder)
    (folder / "adapter_config.json").write_text("{}")
    with pytest.raises(InputError, match="only a LoRA adapter"):
        find(folder)


def test_pull_checks_the_publishers_hashes(copy):
    folder = copy("model")
    weights = folder / "model.safetensors"
    sums = {weights.name: hashlib.sha256(weights.read_bytes()).hexdigest()}
    (folder / "SHA256SUMS.json").write_text(json.dumps(sums))
    assert tallgrass("pull", folder).stdout == f"{folder}\n"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert_refused(tallgrass("pull", folder), "model.safetensors does not match", status=1)


def test_bobcat_gets_its_published_engine_settings():
    flash, strong = find_card("bobcat-flash-1.1-fp8"), find_card("bobcat-1.1-nvfp4")
    assert choose_engine(flash, "auto") == "vllm"
    assert engine_arguments("vllm", flash, [], {}) == {"gpu_memory_utilization": 0.88}
    assert engine_arguments("vllm", flash, [strong], {}) == {"gpu_memory_utilization": 0.40}
    assert engine_arguments("vllm", strong, [flash], {"prefix_match_unit": 32}) == {
        "gpu_memory_utilization": 0.46,
        "mamba_cache_mode": "align",
        "prefix_match_unit": 32,
    }


@pytest.mark.parametrize("pair", ["cache", "cache=1", "cache_mib=-1", "threads=two", "device=0"])
def test_a_bad_engine_argument_is_refused(pair):
    with pytest.raises(InputError, match=pair.partition("=")[0]):
        engine_arguments("torch", find_card("bobcat-1.1"), [], parse_arguments([pair]))
