"""The Engine contract, against every engine."""

import asyncio
import random
import subprocess
import sys
import sysconfig
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tallgrass import ScorerError
from tallgrass_server.engines.contract import Engine, Prompt
from tallgrass_server.engines.settings import EngineSettings, engine_arguments
from tallgrass_server.models.catalogue import SMOLLM2, find_card
from tallgrass_server.models.gpu_memory import SHARE
from tallgrass_server.models.locate import Source, locate
from tallgrass_server.triton.engine import TritonEngine
from tests.support.processes import needs_triton, needs_vllm, triton_of
from tests.support.tiny_models import VOCABULARY, PlainModel, needs_cuda, write_model

pytestmark = pytest.mark.anyio

OLD_NUMPY = Path(sys.prefix, "side/numpy-1.26.4")
CANDIDATES = (40, 7, 300, 41)
NO_TOKEN = 10_000_000
# Its block of cache on a CPU. On a GPU it is smaller.
VLLM_BLOCK = 128
# The first test of a model waits for its weights, and for vLLM to compile.
VLLM_START = pytest.mark.timeout(3600)


needs_old_numpy = pytest.mark.skipif(not OLD_NUMPY.exists(), reason="`make test` adds numpy 1.26")


@dataclass
class Subject:
    engine: Engine
    # From a prompt to the logits that it should get.
    expected: Callable[[Prompt], Awaitable[list[float]]]
    tolerance: float = 1e-4
    # How many of a shared prefix's last tokens the engine may compute again.
    block: int = 0
    shortest_prompt: int = 1

    async def assert_right(self, prompts, readout):
        for prompt, logits in zip(prompts, readout.logits, strict=True):
            assert logits == pytest.approx(await self.expected(prompt), abs=self.tolerance)


def plain_pass(folder):
    model = PlainModel(folder)

    async def expected(prompt):
        return model.logits(prompt)

    return expected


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


@asynccontextmanager
async def behind_triton(scratch, *settings, scripts=None):
    named = {f"model-{number}": one for number, one in enumerate(settings)}
    async with AsyncExitStack() as stack:
        address = await stack.enter_async_context(triton_of(scratch / "models", named, scripts))
        engines = [TritonEngine(address, name) for name in named]
        for engine in engines:
            stack.push_async_callback(engine.close)
            await engine.check()
        yield engines


@asynccontextmanager
async def on_tiny_model(kind, name, folder, scratch):
    settings = EngineSettings(name, str(folder), {"device": "cuda" if kind == "cuda" else "cpu"})
    if kind.startswith("triton"):
        old = kind == "triton-numpy1"
        scripts = old_numpy_environment(scratch / "venv") if old else None
        async with behind_triton(scratch, settings, scripts=scripts) as [engine]:
            assert old == any(str(OLD_NUMPY) in path for path in loaded_numpy_folders())
            yield Subject(engine, plain_pass(folder))
    else:
        engine = settings.load()
        try:
            yield Subject(engine, plain_pass(folder))
        finally:
            await engine.close()


@asynccontextmanager
async def on_vllm(model, scratch):
    """SmolLM2, and a tiny model of each of Bobcat's two kinds, with the catalogue's cache."""
    arguments = {"dtype": "float32", "enforce_eager": True, "gpu_memory_utilization": 0.3}
    bounds = {"tolerance": 1e-2, "block": VLLM_BLOCK}
    if model == "smollm2":
        folder = locate(Source.parse(SMOLLM2.name)).folder
    else:
        folder = write_model(scratch / model, model, wide=True)
    if model == "qwen-hybrid":
        # Its recurrent kernels take no float32.
        arguments |= {"dtype": "bfloat16", **find_card("bobcat-1.1-nvfp4").vllm}
        # On a CPU, vLLM 0.31 dies of a one-token prompt. The compiler never makes one.
        bounds = {"tolerance": 0.5, "block": arguments["prefix_match_unit"], "shortest_prompt": 2}
    async with behind_triton(scratch, EngineSettings("vllm", str(folder), arguments)) as [engine]:
        yield Subject(engine, plain_pass(folder), **bounds)


@asynccontextmanager
async def as_served_on_vllm(model, tolerance, scratch):
    """Too large for a plain pass, it is held to a second copy that has no cache and no batches."""
    found = locate(Source.parse(model))
    arguments = engine_arguments("vllm", found.card, {SHARE: 0.44})
    alone = arguments | {"enable_prefix_caching": False, "max_num_seqs": 1, "enforce_eager": True}
    settings = (EngineSettings("vllm", str(found.folder), each) for each in (arguments, alone))
    async with behind_triton(scratch, *settings) as [engine, copy]:

        async def expected(prompt):
            return (await copy.score([prompt])).logits[0]

        yield Subject(engine, expected, tolerance, VLLM_BLOCK, shortest_prompt=2)


@pytest.fixture(
    scope="module",
    params=[
        "onnx llama",
        "torch llama",
        "torch qwen-hybrid",
        "torch gemma-sliding",
        pytest.param("cuda llama", marks=needs_cuda),
        pytest.param("cuda qwen-hybrid", marks=needs_cuda),
        pytest.param("cuda gemma-sliding", marks=needs_cuda),
        pytest.param("triton onnx", marks=needs_triton),
        pytest.param("triton llama", marks=needs_triton),
        pytest.param("triton-numpy1 onnx", marks=[needs_triton, needs_old_numpy]),
        *(
            pytest.param(f"vllm {model}", marks=[needs_triton, needs_vllm, VLLM_START])
            for model in ("smollm2", "qwen-hybrid", "gemma-sliding", "named")
        ),
    ],
)
async def subject(request, models, onnx_llama, tmp_path_factory):
    (kind, model), scratch = request.param.split(), tmp_path_factory.mktemp("engine")
    option = request.config.getoption
    if "onnx" in (kind, model):
        opening = on_tiny_model(kind, "onnx", onnx_llama, scratch)
    elif kind != "vllm":
        opening = on_tiny_model(kind, "torch", models[model], scratch)
    elif model != "named":
        opening = on_vllm(model, scratch)
    elif option("--vllm-model"):
        opening = as_served_on_vllm(option("--vllm-model"), option("--vllm-tolerance"), scratch)
    else:
        pytest.skip("--vllm-model names no model")
    async with opening as opened:
        yield opened


@pytest.fixture
def text(request):
    """Makes random tokens that no other test has sent."""
    source = random.Random(request.node.name)
    return lambda count: tuple(source.choices(range(VOCABULARY), k=count))


@pytest.mark.parametrize("length", [1, 2, 40, 512, 513, 1100])
async def test_logits_match_a_plain_forward_pass(subject, text, length):
    prompts = [Prompt(text(max(length, subject.shortest_prompt)), CANDIDATES)]
    await subject.assert_right(prompts, await subject.engine.score(prompts))


async def test_255_candidates_come_back_in_their_order(subject, text):
    prompts = [Prompt(text(30), tuple(random.Random(0).sample(range(VOCABULARY), 255)))]
    await subject.assert_right(prompts, await subject.engine.score(prompts))


async def test_a_requests_state_is_computed_once(subject, text):
    state = text(600)
    prompts = [Prompt((*state, i, *text(5 + i)), CANDIDATES[: i + 1]) for i in range(4)]
    readout = await subject.engine.score(prompts)
    await subject.assert_right(prompts, readout)
    assert 3 * (600 - subject.block) <= readout.cached_tokens <= 3 * 600 + 1


async def test_later_requests_reuse_a_prefix_and_get_the_same_logits(subject, text):
    state = text(700)
    for turn in range(3):
        prompts = [Prompt((*state, turn, *text(20)), CANDIDATES)]
        readout = await subject.engine.score(prompts)
        await subject.assert_right(prompts, readout)
    assert 700 - subject.block <= readout.cached_tokens <= 700


async def test_calls_with_different_salts_share_nothing_in_turn_or_at_once(subject, text):
    prompts, cached = [Prompt(text(200), CANDIDATES)], {}
    # A hybrid model keeps a state at a place only once it has met that twice.
    for salt in ("one", "one", "one", "two", ""):
        await subject.assert_right(prompts, readout := await subject.engine.score(prompts, salt))
        cached[salt] = readout.cached_tokens
    assert cached["one"] >= 199 - subject.block
    # Another test's prompt may start with the same token.
    assert (cached["two"], cached[""] < 3) == (0, True)
    together = await asyncio.gather(*(subject.engine.score(prompts, str(n)) for n in range(4)))
    assert [readout.cached_tokens for readout in together] == [0] * 4


async def test_repeats_prefixes_and_extensions_of_a_cached_prompt_are_right(subject, text):
    tokens = text(200)
    for length in (150, 150, 150, 60, 151, 200, 61, 59, subject.shortest_prompt):
        prompts = [Prompt(tokens[:length], CANDIDATES)]
        readout = await subject.engine.score(prompts)
        await subject.assert_right(prompts, readout)
        assert readout.cached_tokens < length


async def test_identical_prompts_in_one_request_agree(subject, text):
    prompts = [Prompt(text(50), CANDIDATES)] * 3
    await subject.assert_right(prompts, await subject.engine.score(prompts))


async def test_concurrent_requests_get_their_own_answers(subject, text):
    state = text(80)
    requests = [[Prompt(state + text(3 + i), CANDIDATES)] for i in range(8)]
    readouts = await asyncio.gather(*map(subject.engine.score, requests))
    for prompts, readout in zip(requests, readouts, strict=True):
        await subject.assert_right(prompts, readout)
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


async def test_a_failure_is_an_error_and_the_engine_goes_on(subject, text):
    with pytest.raises(ScorerError):
        await subject.engine.score([Prompt((*text(5), NO_TOKEN), CANDIDATES)])
    prompts = [Prompt(text(5), CANDIDATES)]
    await subject.assert_right(prompts, await subject.engine.score(prompts))
