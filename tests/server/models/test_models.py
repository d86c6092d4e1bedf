import hashlib
import json
import os
import re
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants as hub_constants

from tallgrass import InputError, TallgrassError, UnknownModel
from tallgrass_server.engines.settings import choose_engine, engine_arguments, parse_arguments
from tallgrass_server.models import hub, instruction
from tallgrass_server.models.catalogue import Card, Temperatures, find_card
from tallgrass_server.models.gpu_memory import Demand, share_gpu
from tallgrass_server.models.locate import Source, locate
from tallgrass_server.models.temperature import read_temperatures
from tallgrass_server.serving.backends import RunningTriton, loaded_folders
from tallgrass_server.serving.model_set import ModelOptions, ModelSet
from tests.support.forward_proxy import forward_proxy, set_proxies
from tests.support.processes import (
    ENVIRONMENT,
    assert_refused,
    instant_triton,
    invoke,
    needs_triton,
    tallgrass,
)
from tests.support.tiny_models import write_tokenizer

HYBRID = {"mamba_cache_mode": "align", "prefix_match_unit": 16}
NEWER = {"attention_backend": "TRITON_ATTN", "max_num_seqs": 64}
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


def model_set(*models, engine="auto", arguments=None, pull=False, **wanted):
    return ModelSet(
        ModelOptions(list(map(str, models)), engine, arguments or {}, None, **wanted), pull=pull
    )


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


def test_a_renamed_bobcat_is_still_bobcat(upstream, copy):
    folder = copy("my-model")
    assert find(folder).instruction == instruction.OWN_INSTRUCTION
    (folder / "bobcat-identifiers.json").write_text("{}")
    assert find(folder).instruction == TEXT
    with pytest.raises(InputError, match="--temperature my-model=T"):
        model_set(folder, engine="torch")
    assert model_set(folder, engine="torch", temperatures=["0.7"]).models


def test_a_bobcat_that_the_catalogue_lacks_is_refused_before_any_download(tmp_path):
    flags = ["--grpc-port=0", "--metrics-port=0", "--data-dir", tmp_path]
    offline = ENVIRONMENT | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    result = tallgrass("serve", "--model=sanghwa-na/bobcat-1.2", *flags, env=offline)
    assert_refused(result, "the catalogue lacks", "--temperature")
    assert "Getting" not in result.stderr


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["a=0"], "above 0"),
        (["a=nan"], "above 0"),
        (["a=0,7"], "or three"),
        (["a=warm"], "not 'warm'"),
        (["c=1"], "none of a, b"),
        (["a=1", "a=2"], "twice"),
        (["1"], "say which model"),
    ],
)
def test_a_bad_temperature_is_refused(flags, phrase):
    with pytest.raises(InputError, match=phrase):
        read_temperatures(flags, {"a": Card("a"), "b": Card("b")})


def test_a_bare_temperature_goes_to_the_model_that_the_catalogue_lacks():
    cards = {"bobcat-1.1": find_card("bobcat-1.1"), "new": Card("new")}
    assert read_temperatures(["2"], cards) == {"new": Temperatures(2, 2, 2)}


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
    assert invoke("pull", folder).stdout == f"{folder}\n"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert_refused(invoke("pull", folder), "model.safetensors does not match", status=1)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("bobcat-1.1", {"quantization": "fp8", **HYBRID}),
        ("bobcat-1.1-nvfp4", HYBRID),
        ("bobcat-flash-1.1", {"quantization": "fp8"}),
        ("bobcat-flash-1.1-fp8", {}),
        ("bobcat-flash-1.2", {"quantization": "fp8", **NEWER}),
        ("bobcat-flash-1.2-fp8", NEWER),
        ("bobcat-1.3", {"quantization": "fp8", **NEWER}),
    ],
)
def test_bobcat_gets_its_published_engine_settings_under_the_users(name, arguments):
    card = find_card(name)
    assert choose_engine(card, None, "auto", {}) == "vllm"
    assert engine_arguments("vllm", card, {}) == arguments
    assert engine_arguments("vllm", card, {"max_num_seqs": 8})["max_num_seqs"] == 8
    assert card.temperatures == find_card(re.sub("-fp8|-nvfp4", "", name)).temperatures


@pytest.mark.parametrize(
    "pair", ["cache", "cache=1", "cache_mib=-1", "threads=two", "device=0", "stall_seconds=0"]
)
def test_a_bad_engine_argument_is_refused(pair):
    with pytest.raises(InputError, match=pair.partition("=")[0]):
        engine_arguments("torch", find_card("bobcat-1.1"), parse_arguments([pair]))


def shares(total_gb, *names, **arguments):
    cards = map(find_card, names)
    return share_gpu([Demand(card, None, {**card.vllm, **arguments}) for card in cards], total_gb)


def test_models_share_the_gpu_by_their_weights_as_loaded():
    assert shares(96, "bobcat-1.3") == [0.88]
    assert shares(96, "bobcat-flash-1.1-fp8", "bobcat-1.1-nvfp4") == [0.40, 0.46]
    # That published pair would leave Flash too little of a smaller card.
    assert shares(64, "bobcat-flash-1.1-fp8", "bobcat-1.1-nvfp4") == [0.502, 0.378]
    assert shares(48, "SmolLM2-135M-Instruct", "bobcat-1.3") == [0.054, 0.826]
    assert shares(96, "bobcat-flash-1.2", "bobcat-flash-1.2-fp8") == pytest.approx([0.44] * 2, 0.01)
    assert shares(24, "bobcat-1.3", tensor_parallel_size=2) == [0.88]


@pytest.mark.parametrize(
    ("names", "arguments", "phrase"),
    [
        (["bobcat-1.3", "bobcat-1.1"], {}, "bobcat-1.3 needs 35 GB and bobcat-1.1 needs 31 GB"),
        (["bobcat-1.3"], {"quantization": None}, "needs 64 GB"),
        (["bobcat-1.3"], {"gpu_memory_utilization": 0.5}, "24 GB of its 48"),
        (["sprout", "bobcat-1.3"], {"gpu_memory_utilization": 0.9}, "each of the 2 models"),
        (["bobcat-1.3"], {"gpu_memory_utilization": "most"}, "must be a number"),
    ],
)
def test_what_cannot_fit_is_refused(names, arguments, phrase):
    with pytest.raises(InputError, match=phrase):
        shares(48, *names, **arguments)


def test_the_gpus_size_is_asked_before_any_download_and_a_folder_is_weighed(
    copy, tmp_path, monkeypatch
):
    (program := tmp_path / "nvidia-smi").write_text(
        "#!/bin/sh\necho A card, 24564 MiB, 580.95, 8.9\n"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(hub, "snapshot", pytest.fail)
    with pytest.raises(InputError, match="needs 29 GB, and 23 GB of its 26 GB"):
        model_set("bobcat-flash-1.2-fp8", pull=True)
    small, large = copy("small"), copy("large")
    os.truncate(large / "model.safetensors", 4 * 10**9)
    settings = model_set(small, large, engine="vllm", pull=True).settings.values()
    assert [one.arguments for one in settings] == [
        {"gpu_memory_utilization": share} for share in (0.22, 0.66)
    ]


@pytest.fixture
def moving_main(copy, monkeypatch):
    """A hub on which `main` moves each time that it is asked for. Gives the commits' folders."""
    folders = {commit * 40: copy(f"models--o--m/snapshots/{commit * 40}") for commit in "abc"}
    write_tokenizer(folders["a" * 40], letters=False)
    mains, asked = iter(folders), []

    def snapshot(card, *, weights, refresh):
        asked.append((commit := next(mains) if card.revision == "main" else card.revision, weights))
        return folders[commit]

    monkeypatch.setattr(hub, "snapshot", snapshot)
    return asked


def test_weights_come_from_the_commit_that_the_tokenizer_came_from(moving_main):
    assert model_set("o/m", pull=True).settings["m"].folder.endswith("a" * 40)
    assert moving_main == [("a" * 40, False), ("a" * 40, True)]


@needs_triton
@pytest.mark.anyio
async def test_a_gateway_takes_up_the_revision_that_its_triton_holds(moving_main, tmp_path):
    async with instant_triton(tmp_path, "m", model_set("o/m", pull=True).settings["m"]) as address:
        backend = RunningTriton(address)
        gateway = ModelSet(ModelOptions(["o/m"], "auto", {}, None), weights=False)
        engines = dict(await backend.start(gateway.settings))
        loaded = await loaded_folders(engines)
        await backend.stop()
    before = gateway.host(engines)["m"].info
    gateway.follow(loaded)
    after = gateway.host(engines)["m"].info
    assert (before.revision, after.revision) == ("b" * 40, "a" * 40)
    assert after.max_options < before.max_options
    with pytest.raises(InputError, match=f"Triton holds m at revision {'a' * 40}"):
        ModelSet(ModelOptions([f"o/m@{'c' * 40}"], "auto", {}, None), weights=False).follow(loaded)


def test_bobcats_text_comes_through_a_socks_proxy(upstream, copy, monkeypatch):
    port = urlsplit(instruction.BOBCAT_SOURCE).port
    monkeypatch.setattr(instruction, "BOBCAT_SOURCE", "http://source.invalid/readout.py")
    with forward_proxy(port) as (proxy, asked):
        set_proxies(monkeypatch, ALL_PROXY=f"socks://{proxy}", no_proxy="fd00::/8,[::1]")
        assert (find(copy("bobcat-1.1")).instruction, asked) == (TEXT, ["source.invalid"])


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("http://ash:s3cret@{}", "denies access"),
        ("socks5://{}", "denies access"),
        ("socks4://ash:s3cret@{}", "names no usable proxy"),
    ],
)
def test_a_proxy_that_stops_a_download_is_named(tmp_path, monkeypatch, value, words):
    monkeypatch.setattr(hub_constants, "ENDPOINT", "https://hub.invalid")
    monkeypatch.setattr(hub_constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub_constants, "HF_HUB_OFFLINE", False)
    with forward_proxy(status=403) as (proxy, _):
        set_proxies(monkeypatch, https_proxy=value.format(proxy), no_proxy="fd00::/8,[::1]")
        with pytest.raises(TallgrassError, match=rf"\$https_proxy {words}") as caught:
            hub.snapshot(Card("owner/model"), weights=False, refresh=True)
    assert "s3cret" not in str(caught.value)
