"""What the ONNX engine and its file promise beyond the Engine contract."""

import json
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from tallgrass import InputError
from tallgrass.system.files import read_request
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.engines.onnx.engine import OnnxEngine
from tallgrass_server.engines.onnx.export import export
from tallgrass_server.models.catalogue import SPROUT
from tallgrass_server.models.locate import Source, locate
from tallgrass_server.prompt.compiler import Compiler
from tallgrass_server.serving.model_set import ModelOptions, ModelSet
from tests.support.processes import ENVIRONMENT, ROOT
from tests.support.tiny_models import PlainModel

pytestmark = pytest.mark.anyio
PROMPT = Prompt(tuple(range(5, 45)), (1, 2, 3))


@pytest.fixture
def folder(onnx_llama, tmp_path):
    return shutil.copytree(onnx_llama, tmp_path / "model")


def engine_for(model, engine="auto", **arguments):
    [settings] = ModelSet(ModelOptions([str(model)], engine, arguments, None)).settings.values()
    return settings.engine


async def assert_agrees_with_transformers(folder, prompts=(PROMPT,)):
    readout, plain = await OnnxEngine(str(folder)).score(prompts), PlainModel(folder)
    for prompt, logits in zip(prompts, readout.logits, strict=True):
        assert logits == pytest.approx(plain.logits(prompt), abs=1e-4)


def test_sprouts_file_is_what_the_export_writes_for_its_weights(tmp_path):
    copy = shutil.copytree(SPROUT.folder, tmp_path / "copy", ignore=lambda *_: ["model.onnx"])
    export(copy)
    assert (copy / "model.onnx").read_bytes() == (SPROUT.folder / "model.onnx").read_bytes()


async def test_sprout_agrees_with_transformers_on_a_real_request():
    model, request = locate(Source.parse("sprout")), ROOT / "examples/gold-decision.json"
    prompts = Compiler(model.folder, model.instruction).compile(read_request(request)).prompts
    await assert_agrees_with_transformers(model.folder, list(prompts.values()))


@pytest.mark.parametrize(("layers", "dtype"), [(1, torch.bfloat16), (3, torch.float16)])
async def test_the_export_takes_other_sizes_with_biases(tmp_path, layers, dtype):
    config = transformers.LlamaConfig(
        vocab_size=77,
        hidden_size=96,
        intermediate_size=50,
        num_hidden_layers=layers,
        num_attention_heads=3,
        attention_bias=True,
        mlp_bias=True,
        tie_word_embeddings=True,
    )
    model = transformers.LlamaForCausalLM(config)
    for weight in model.parameters():
        weight.data += torch.randn_like(weight) * 0.1
    model.to(dtype).save_pretrained(tmp_path)
    export(tmp_path)
    await assert_agrees_with_transformers(tmp_path)


def test_the_export_refuses_a_model_that_it_would_compute_wrongly(models):
    with pytest.raises(InputError, match="no plain Llama"):
        export(models["gemma-sliding"])


async def test_new_values_of_the_weights_are_served_even_through_a_link(folder, tmp_path):
    weights = {name: 2 * one for name, one in load_file(folder / "model.safetensors").items()}
    save_file(weights, tmp_path / "blob", {"format": "pt"})
    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors").symlink_to(tmp_path / "blob")
    await assert_agrees_with_transformers(folder)


@pytest.mark.parametrize("change", ["config", "precision", "another's file", "no file"])
def test_a_file_that_was_not_made_for_the_model_is_never_served(folder, change):
    assert engine_for(folder) == "onnx"
    if change == "config":
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"rms_norm_eps": 0.1}))
    elif change == "precision":
        weights = load_file(file := folder / "model.safetensors")
        save_file({name: one.half() for name, one in weights.items()}, file)
    elif change == "another's file":
        shutil.copy(SPROUT.folder / "model.onnx", folder)
    else:
        (folder / "model.onnx").unlink()
    assert engine_for(folder) == "torch"
    for start in (lambda: engine_for(folder, "onnx"), lambda: OnnxEngine(str(folder))):
        with pytest.raises(InputError, match="use --engine torch"):
            start()


def test_auto_takes_torch_for_arguments_that_only_torch_can_follow():
    assert engine_for("sprout", device="cpu", dtype="float32", threads=2) == "onnx"
    assert engine_for("sprout", device="cuda") == engine_for("sprout", dtype="float16") == "torch"
    assert engine_for("sprout", "torch") == "torch"
    with pytest.raises(InputError, match="for device=cuda, use --engine torch"):
        engine_for("sprout", "onnx", device="cuda")


async def test_the_cache_holds_no_more_memory_than_it_counts(folder):
    token_bytes = 2 * 2 * 2 * 16 * 4  # layers, keys and values, heads, head size, float32
    engine = OnnxEngine(str(folder), cache_mib=120 * token_bytes / 2**20)
    for tokens in (range(100), [*range(50), *[7] * 50]):
        await engine.score([Prompt(tuple(tokens), (1,))])
    held = [tensor for node in engine.cache._nodes for tensor in node.span.tensors]
    owned = sum((one if one.base is None else one.base).nbytes for one in held)
    assert owned == engine.cache.nbytes == 100 * token_bytes
    assert engine.steps() == 4


def test_it_imports_no_torch_and_keeps_no_telemetry(tmp_path):
    code = (
        "import sys; from tallgrass_server.engines.settings import EngineSettings; "
        "EngineSettings('onnx', sys.argv[1], {'device': 'cpu'}).load(); print(*sys.modules)"
    )
    # ONNX Runtime's telemetry would store an identifier and its events there.
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", code, SPROUT.folder]
    loaded = subprocess.check_output(command, text=True, env=ENVIRONMENT | home).split()
    assert {"onnx", "onnxruntime", "torch", "transformers"} & set(loaded) == {"onnxruntime"}
    assert not list(tmp_path.iterdir())
