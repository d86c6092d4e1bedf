"""The Engine contract, against every engine."""

import asyncio
import random
import subprocess
import sys
import sysconfig
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import torch

from tallgrass import ScorerError
from tallgrass_server.engines.contract import Engine, Prompt
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton.engine import TritonEngine
from tests.support.processes import needs_triton, triton_of
from tests.support.tiny_models import VOCABULARY, PlainModel

pytestmark = pytest.mark.anyio

OLD_NUMPY = Path(sys.prefix, "side/numpy-1.26.4")
CANDIDATES = (40, 7, 300, 41)


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
needs_vllm = pytest.mark.skipif(
    not (find_spec("vllm") and torch.cuda.is_available()), reason="needs vLLM on a GPU"
)
needs_old_numpy = pytest.mark.skipif(not OLD_NUMPY.exists(), reason="`make test` adds numpy 1.26")


@dataclass
class Subject:
    engine: Engine
    plain: PlainModel
    tolerance: float
    # How many of a repeated prefix's last tokens the engine may compute again.
    block: int

    def assert_right(self, prompts, readout):
        for prompt, logits in zip(prompts, readout.logits, strict=True):
            assert logits == pytest.approx(self.plain.logits(prompt), abs=self.tolerance)


def old_numpy_environment(folder):
    """This environment, but for numpy."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    ours = sysconfig.get_path("purelib")
    (packages / "a.pth").write_text(f"{OLD_NUMPY}\nimport site; site.addsitedir({ours!r})\n")
    return folder / "bin"


def loaded_numpy_folders():
    stubs = [p for p in psutil.Process().children(recursive=True) if "triton_py" in p.name()]
    return {m.path for stub in stubs for m in stub.memory_maps() if "_multiarray_umath" in m.path}


@pytest.fixture(
    scope="module",
    params=[
        "torch llama",
        "torch qwen-hybrid",
        "torch gemma-sliding",
        pytest.param("cuda llama", marks=needs_cuda),
        pytest.param("cuda qwen-hybrid", marks=needs_cuda),
        pytest.param("cuda gemma-sliding", marks=needs_cuda),
        pytest.param("triton llama", marks=needs_triton),
        pytest.param("triton-numpy1 llama", marks=[needs_triton, needs_old_numpy]),
        pytest.param("vllm llama", marks=needs_vllm),
    ],
)
async def subject(request, models, tmp_path_factory):
    kind, model = request.param.split()
    folder, scratch = str(models[model]), tmp_path_factory.mktemp("engine")
    settings = EngineSettings("torch", folder, {"device": "cuda" if kind == "cuda" else "cpu"})
    if kind == "vllm":
        settings = EngineSettings("vllm", folder, {"dtype": "float32", "enforce_eager": True})
    async with AsyncExitStack() as stack:
        if kind.startswith("triton"):
            old = kind == "triton-numpy1"
            scripts = old_numpy_environment(scratch / "venv") if old else None
            triton = triton_of(scratch / "repository", {model: settings}, scripts)
            engine = TritonEngine(await stack.enter_async_context(triton), model)
            await engine.check()
            assert old == any(str(OLD_NUMPY) in path for path in loaded_numpy_folders())
        else:
            engine = settings.load()
        stack.push_async_callback(engine.close)
        tolerance = 1e-2 if kind == "vllm" else 1e-4
        yield Subject(engine, PlainModel(folder), tolerance, 32 if kind == "vllm" else 0)


@pytest.fixture
def text(request):
    """Makes random tokens that no other test has sent."""
    source = random.Random(request.node.name)
    return lambda count: tuple(source.choices(range(VOCABULARY), k=count))


@pytest.mark.parametrize("length", [1, 2, 40, 512, 513, 1100])
async def test_logits_match_a_plain_forward_pass(subject, text, length):
    prompts = [Prompt(text(length), CANDIDATES)]
    subject.assert_right(prompts, await subject.engine.score(prompts))


async def test_255_candidates_come_back_in_their_order(subject, text):
    prompts = [Prompt(text(30), tuple(random.Random(0).sample(range(VOCABULARY), 255)))]
    subject.assert_right(prompts, await subject.engine.score(prompts))


async def test_a_requests_state_is_computed_once(subject, text):
    state = text(600)
    prompts = [Prompt((*state, i, *text(5 + i)), CANDIDATES[: i + 1]) for i in range(4)]
    readout = await subject.engine.score(prompts)
    subject.assert_right(prompts, readout)
    assert 3 * (600 - subject.block) <= readout.cached_tokens <= 3 * 600 + 1


async def test_later_requests_reuse_a_prefix_and_get_the_same_logits(subject, text):
    state = text(700)
    for turn in range(3):
        prompts = [Prompt((*state, turn, *text(20)), CANDIDATES)]
        readout = await subject.engine.score(prompts)
        subject.assert_right(prompts, readout)
    assert 700 - subject.block <= readout.cached_tokens <= 700


async def test_repeats_prefixes_and_extensions_of_a_cached_prompt_are_right(subject, text):
    tokens = text(200)
    for length in (150, 150, 150, 60, 151, 200, 61, 59, 1):
        prompts = [Prompt(tokens[:length], CANDIDATES)]
        readout = await subject.engine.score(prompts)
        subject.assert_right(prompts, readout)
        assert readout.cached_tokens < length


async def test_identical_prompts_in_one_request_agree(subject, text):
    prompts = [Prompt(text(50), CANDIDATES)] * 3
    subject.assert_right(prompts, await subject.engine.score(prompts))


async def test_concurrent_requests_get_their_own_answers(subject, text):
    state = text(80)
    requests = [[Prompt(state + text(3 + i), CANDIDATES)] for i in range(8)]
    readouts = await asyncio.gather(*map(subject.engine.score, requests))
    for prompts, readout in zip(requests, readouts, strict=True):
        subject.assert_right(prompts, readout)
        assert readout.compute_ms > 0
        assert readout.queue_ms >= 0


async def test_cancelling_stops_the_work(subject, text):
    prompts = [Prompt(text(3000), CANDIDATES) for _ in range(100)]
    work = asyncio.create_task(subject.engine.score(prompts))
    await asyncio.sleep(0.2)
    work.cancel()
    with pytest.raises(asyncio.CancelledError):
        await work
    # Had the work gone on, this would wait behind it and then find its prompt cached.
    readout = await subject.engine.score(prompts[-1:])
    assert readout.cached_tokens < 10


async def test_a_failure_is_an_error_and_the_engine_goes_on(subject, text, request):
    if "cuda" in request.node.name:
        pytest.skip("a bad index poisons a CUDA context; the compiler never makes one")
    with pytest.raises(ScorerError):
        await subject.engine.score([Prompt((*text(5), VOCABULARY + 5), CANDIDATES)])
    prompts = [Prompt(text(5), CANDIDATES)]
    subject.assert_right(prompts, await subject.engine.score(prompts))
