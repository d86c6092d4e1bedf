"""Starts and asks each server that `benchmarks.peers` compares. The peers' settings are here."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from tokenizers import Tokenizer

from benchmarks.servers import serving
from benchmarks.trace import Decision
from tallgrass import AsyncClient, ChoiceAnswer, NoulAnswer, ScoreAnswer, ScorerError
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.engines.settings import parse_arguments
from tallgrass_server.gateway.scoring import softmax
from tallgrass_server.models.folder import read_object

_TIMEOUT_SECONDS, _POLL_SECONDS = 1200, 0.2
# Added to each candidate's logit, this leaves llama.cpp's sampler no other token to report.
_BIAS = 100


@dataclass(frozen=True)
class Scored:
    """For each of a decision's prompts, its candidates' probabilities."""

    probabilities: list[list[float]]
    computed_tokens: int


# From a decision and the number of the client that sends it.
Decide = Callable[[Decision, int], Awaitable[Scored]]


@dataclass(frozen=True)
class Setting:
    """What is the same for every server."""

    folder: Path
    threads: int
    clients: int
    longest_prompt: int
    candidate_ids: frozenset[int]


@asynccontextmanager
async def tallgrass(engine: str, pairs: Sequence[str], setting: Setting) -> AsyncIterator[Decide]:
    """The whole product: it is sent requests, and compiles them itself."""
    flags = [f"--model={setting.folder}", f"--engine={engine}"]
    with serving(*flags, *(f"--engine-arg={pair}" for pair in pairs)) as server:
        async with AsyncClient(server.address, timeout=_TIMEOUT_SECONDS) as client:

            async def decide(decision: Decision, _: int) -> Scored:
                reply = await client.score(decision.request)
                found = [_probabilities(answer) for answer in reply.answers.values()]
                return Scored(found, reply.usage.computed_tokens)

            yield decide


@asynccontextmanager
async def llama_cpp(command: Sequence[str], gguf: Path, setting: Setting) -> AsyncIterator[Decide]:
    """It is sent token ids, a prompt at a time, to a slot that caches that client's last."""
    program, *overrides = command
    context = setting.clients * (setting.longest_prompt + 256)
    flags = f"--threads {setting.threads} --parallel {setting.clients} --ctx-size {context}"
    flags += " --cache-prompt --flash-attn on --no-kv-unified --cache-type-k f32 --cache-type-v f32"
    async with _server([program, "--model", str(gguf), *flags.split(), *overrides], {}) as post:

        async def ask(prompt: Prompt, client: int) -> Scored:
            body = {
                "prompt": prompt.token_ids,
                "id_slot": client,
                "n_predict": 1,
                "logit_bias": [[token, _BIAS] for token in prompt.candidate_ids],
                "samplers": ["top_k"],
                "top_k": len(prompt.candidate_ids),
                "n_probs": len(prompt.candidate_ids),
                "post_sampling_probs": True,
                "response_fields": ["completion_probabilities", "timings"],
            }
            reply = await post("/completion", body)
            top = {x["id"]: x["prob"] for x in reply["completion_probabilities"][0]["top_probs"]}
            found = [top.get(token, 0) for token in prompt.candidate_ids]
            return Scored([found], reply["timings"]["prompt_n"])

        yield _prompt_by_prompt(ask)


@asynccontextmanager
async def vllm(pairs: Sequence[str], setting: Setting) -> AsyncIterator[Decide]:
    """`vllm serve`, with our engine's arguments. It is sent token ids, all prompts at once."""
    from tallgrass_server.engines.vllm.engine import ENVIRONMENT, standard_arguments

    arguments = standard_arguments(setting.folder) | parse_arguments(pairs)
    with tempfile.TemporaryDirectory() as scratch:
        _write(config := Path(scratch, "arguments.yaml"), arguments)
        command = [str(Path(sys.executable).with_name("vllm")), "serve", str(setting.folder)]
        command += ["--config", str(config), "--enable-prompt-tokens-details"]
        async with _server([*command, "--disable-uvicorn-access-log"], ENVIRONMENT) as post:

            async def ask(prompt: Prompt) -> Scored:
                body = {
                    "prompt": prompt.token_ids,
                    "max_tokens": 1,
                    "temperature": 0,
                    "logprobs": 0,
                    "logprob_token_ids": prompt.candidate_ids,
                    "return_tokens_as_token_ids": True,
                }
                reply = await post("/v1/completions", body)
                [top] = reply["choices"][0]["logprobs"]["top_logprobs"]
                found = softmax([top[f"token_id:{token}"] for token in prompt.candidate_ids], 1)
                cached = (reply["usage"]["prompt_tokens_details"] or {}).get("cached_tokens", 0)
                return Scored([found], len(prompt.token_ids) - cached)

            async def decide(decision: Decision, _: int) -> Scored:
                return _joined(await asyncio.gather(*map(ask, decision.prompts)))

            yield decide


@asynccontextmanager
async def jev(python: Path, dtype: str, setting: Setting) -> AsyncIterator[Decide]:
    """It takes only text, so it is sent each prompt decoded, under a template that adds nothing."""
    tokenizer = Tokenizer.from_file(str(setting.folder / "tokenizer.json"))
    # It wants two options or more, so one that is never a candidate goes with every question.
    spare = min(set(range(len(setting.candidate_ids) + 1)) - setting.candidate_ids)
    tokens = {str(token): token for token in (spare, *setting.candidate_ids)}
    with tempfile.TemporaryDirectory() as scratch:
        model, recipe = Path(scratch, "model"), Path(scratch, "recipe.json")
        _link_model(setting.folder, model, dtype)
        _write(recipe, {"prompt_template": "{state}", "decision_tokens": tokens})
        environment = {
            "DECISION_MODEL_ID": str(model),
            "DECISION_CONFIG": str(recipe),
            # Its batches are padded to their longest prompt, which on a CPU only loses time.
            "DECISION_MAX_BATCH_SIZE": "1",
            "OMP_NUM_THREADS": str(setting.threads),
            "CUDA_VISIBLE_DEVICES": "",
        }
        # Its own command would listen on every interface.
        command = [
            str(python),
            "-m",
            "uvicorn",
            "--factory",
            "jev_compatible_server.app:create_app",
        ]
        async with _server(command, environment) as post:

            async def ask(prompt: Prompt, _: int) -> Scored:
                names = [str(token) for token in prompt.candidate_ids]
                criteria = dict.fromkeys([*names, str(spare)])
                body = {
                    "state": tokenizer.decode(prompt.token_ids, skip_special_tokens=False),
                    "questions": {
                        "q": {"type": "choice", "instructions": "", "criteria": criteria}
                    },
                }
                found = (await post("/v1/systemone", body))["answers"]["q"]["probabilities"]
                total = sum(found[name] for name in names)
                return Scored([[found[name] / total for name in names]], len(prompt.token_ids))

            yield _prompt_by_prompt(ask)


def _probabilities(answer: ChoiceAnswer | NoulAnswer | ScoreAnswer) -> list[float]:
    if isinstance(answer, NoulAnswer):
        return [1 - answer.noul, answer.noul]
    found = answer.probabilities
    return list(found.values() if isinstance(found, Mapping) else found)


def _prompt_by_prompt(ask: Callable[[Prompt, int], Awaitable[Scored]]) -> Decide:
    async def decide(decision: Decision, client: int) -> Scored:
        return _joined([await ask(prompt, client) for prompt in decision.prompts])

    return decide


def _joined(parts: Sequence[Scored]) -> Scored:
    found = [row for part in parts for row in part.probabilities]
    return Scored(found, sum(part.computed_tokens for part in parts))


def _link_model(source: Path, copy: Path, dtype: str) -> None:
    """The same model, with this as the precision that transformers loads it in."""
    copy.mkdir()
    config = read_object(source / "config.json") | {"dtype": dtype, "torch_dtype": dtype}
    _write(copy / "config.json", config)
    for file in source.iterdir():
        if file.name != "config.json":
            (copy / file.name).symlink_to(file)


def _write(file: Path, document: object) -> None:
    file.write_text(json.dumps(document))


@asynccontextmanager
async def _server(
    command: Sequence[str], environment: Mapping[str, str]
) -> AsyncIterator[Callable[[str, object], Awaitable[Any]]]:
    """Starts a peer on a free port, waits for its health, and gives a way to post JSON to it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    with tempfile.TemporaryFile() as log:

        def failure(problem: object) -> ScorerError:
            log.seek(0)
            last = log.read().decode(errors="replace").splitlines()[-5:]
            return ScorerError("\n".join([f"{command[0]} failed: {problem}", *last]))

        async def post(path: str, body: object) -> Any:
            try:
                return (await client.post(path, json=body)).raise_for_status().json()
            except httpx.HTTPError as error:
                raise failure(repr(error)) from None

        process = await asyncio.create_subprocess_exec(
            *(*command, "--host", host, "--port", str(port)),
            env={**os.environ, **environment},
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        # A connection that sat idle through the others' turns may be closed as it is used again.
        limits = httpx.Limits(keepalive_expiry=1)
        try:
            async with httpx.AsyncClient(
                base_url=f"http://{host}:{port}",
                timeout=_TIMEOUT_SECONDS,
                limits=limits,
                trust_env=False,
            ) as client:
                while not await _is_healthy(client):
                    if process.returncode is not None:
                        raise failure(f"it ended with status {process.returncode}")
                    await asyncio.sleep(_POLL_SECONDS)
                yield post
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()


async def _is_healthy(client: httpx.AsyncClient) -> bool:
    try:
        return (await client.get("/health")).is_success
    except httpx.TransportError:
        return False
