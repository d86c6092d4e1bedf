"""What the torch engine promises beyond the Engine contract."""

import random
import shutil

import pytest
from safetensors.torch import load_file, save_file

from tallgrass import InputError
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.engines.torch_engine import TorchEngine
from tests.support.tiny_models import PlainModel

pytestmark = pytest.mark.anyio
ARCHITECTURES = ["llama", "qwen-hybrid", "gemma-sliding"]


def prompt(*runs):
    return Prompt(tuple(token for run in runs for token in run), (1, 2, 3))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
async def test_branching_prompts_stay_right_and_under_a_tight_cap(models, architecture):
    engine = TorchEngine(str(models[architecture]), device="cpu", cache_mib=0.1)
    plain, source = PlainModel(models[architecture]), random.Random(0)
    runs = [source.choices(range(600), k=source.randint(1, 25)) for _ in range(3)]
    cached = 0
    for _ in range(40):
        state = source.choices(runs, k=3)
        prompts = [prompt(*state, *source.choices(runs, k=2)) for _ in range(source.randint(1, 2))]
        readout = await engine.score(prompts)
        for one, logits in zip(prompts, readout.logits, strict=True):
            assert logits == pytest.approx(plain.logits(one), abs=1e-4)
        assert 0 < engine.cache.nbytes <= 0.1 * 2**20
        cached += readout.cached_tokens
    assert cached > 500


@pytest.mark.parametrize("architecture", ARCHITECTURES)
async def test_the_state_is_computed_once_even_with_no_cache(models, architecture):
    engine = TorchEngine(str(models[architecture]), device="cpu", cache_mib=0)
    plain = PlainModel(models[architecture])
    prompts = [prompt(range(100), [200 + i, 7]) for i in range(3)]
    for _ in range(2):
        readout = await engine.score(prompts)
        assert (readout.cached_tokens, engine.cache.nbytes) == (200, 0)
        assert readout.logits[2] == pytest.approx(plain.logits(prompts[2]), abs=1e-4)


async def test_a_shared_prefix_is_stored_once_and_the_least_recently_used_goes(models):
    token_bytes = 2 * 2 * 2 * 16 * 4  # layers, keys and values, heads, head size, float32
    engine = TorchEngine(str(models["llama"]), device="cpu", cache_mib=210 * token_bytes / 2**20)
    first, second, third = (prompt(range(100), [token] * 50) for token in (301, 302, 303))
    for one in (first, second, first, third):
        await engine.score([one])
    assert engine.cache.nbytes == 200 * token_bytes
    assert (await engine.score([first])).cached_tokens == 149
    assert (await engine.score([second])).cached_tokens == 100


def test_missing_weights_are_refused_not_made_up(models, tmp_path):
    folder = shutil.copytree(models["llama"], tmp_path / "model")
    weights = load_file(models["llama"] / "model.safetensors")
    del weights["model.norm.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(InputError, match=r"lacks 1 of its weights, such as model\.norm\.weight"):
        TorchEngine(str(folder), device="cpu")
