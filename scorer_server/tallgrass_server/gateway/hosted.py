"""One model as the gateway sees it: a compiler, an engine and temperatures."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence
from typing import Protocol

from tallgrass._errors import ScorerError
from tallgrass._info import ModelInfo
from tallgrass._reply import Reply, Timing, Usage, make_answer
from tallgrass._request import Request
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.ledger.tab import MeteredEngine, Tab
from tallgrass_server.models.catalogue import Temperatures
from tallgrass_server.prompt.compiler import Compiled, Compiler


class Hosted(Protocol):
    """What a request can name: a model or a cascade."""

    info: ModelInfo

    async def score(self, request: Request, tab: Tab | None = None) -> Reply: ...


class HostedModel:
    def __init__(
        self, info: ModelInfo, compiler: Compiler, engine: MeteredEngine, temperatures: Temperatures
    ) -> None:
        self.info = info
        self._compiler, self._engine, self._temperatures = compiler, engine, temperatures

    async def score(self, request: Request, tab: Tab | None = None) -> Reply:
        compiled, compile_ms = await self.compile(request)
        return await self.read(request, compiled.prompts, compiled.billed_tokens, compile_ms, tab)

    async def compile(self, request: Request) -> tuple[Compiled, float]:
        """In a thread, so that one huge state does not hold up every other request."""
        started = time.perf_counter()
        compiled = await asyncio.to_thread(self._compiler.compile, request)
        return compiled, (time.perf_counter() - started) * 1000

    async def read(
        self,
        request: Request,
        prompts: Mapping[str, Prompt],
        billed: int,
        compile_ms: float,
        tab: Tab | None,
    ) -> Reply:
        """Answer those of the request's questions whose prompts are given."""
        readout = await self._engine.score(list(prompts.values()), tab)
        answers = {}
        for name, logits in zip(prompts, readout.logits, strict=True):
            question = request.questions[name]
            probabilities = softmax(logits, getattr(self._temperatures, question.type))
            answers[name] = make_answer(question, probabilities, self.info.name)
        total = sum(len(prompt.token_ids) for prompt in prompts.values())
        usage = Usage(billed, total, total - readout.cached_tokens)
        timing = Timing(compile_ms, readout.queue_ms, readout.compute_ms)
        return Reply(self.info.name, answers, usage, timing)


def softmax(logits: Sequence[float], temperature: float) -> list[float]:
    """A logit of minus infinity is a probability of 0, as long as one logit is finite."""
    top = max(logits)
    if not math.isfinite(top) or any(map(math.isnan, logits)):
        raise ScorerError("the model's logits are NaN or infinite; check its weights and precision")
    weights = [math.exp((logit - top) / temperature) for logit in logits]
    total = math.fsum(weights)
    return [weight / total for weight in weights]
