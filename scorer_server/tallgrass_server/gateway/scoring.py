"""How a model answers a request: through a compiler, an engine and a softmax."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from tallgrass.protocol.errors import InvalidRequest, ScorerError
from tallgrass.protocol.info import ModelInfo
from tallgrass.protocol.reply import Reply, Timing, Usage, make_answer
from tallgrass.protocol.request import Request
from tallgrass.scorers.domain import Domain
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.gateway.steps import Step, split
from tallgrass_server.ledger.metered_engine import MeteredEngine, RequestMeter
from tallgrass_server.models.catalogue import Temperatures
from tallgrass_server.monitoring.call_record import stage
from tallgrass_server.prompt.compiler import Compiled, Compiler

# A request of more bytes is compiled in a thread, so that it does not hold up all others. For a
# smaller one, the way there and back would cost about as much as the work.
_COMPILED_AT_ONCE = 16 * 1024


async def _go_on(step: Step) -> None:
    pass


@dataclass(frozen=True)
class Context:
    """Whose work a request is. The default is the server's own, which nobody pays for."""

    meter: RequestMeter | None = None
    cache_salt: str = ""
    # Waits for the step's turn, or raises if it may not run.
    before_step: Callable[[Step], Awaitable[None]] = _go_on
    # Of the request, in bytes.
    size: int = 0


OWN_WORK = Context()


class ServedModel(Protocol):
    """What a request can name: a model or a cascade."""

    info: ModelInfo

    async def score(self, request: Request, context: Context = OWN_WORK) -> Reply: ...


class SingleModel:
    """One model: it compiles a request, runs its engine, and turns logits into answers."""

    def __init__(
        self, info: ModelInfo, compiler: Compiler, engine: MeteredEngine, temperatures: Temperatures
    ) -> None:
        self.info = info
        self._compiler, self._engine, self._temperatures = compiler, engine, temperatures

    async def score(self, request: Request, context: Context = OWN_WORK) -> Reply:
        compiled, compile_ms = await self.compile(request, context)
        return await self.read(
            request, compiled.prompts, compiled.billed_tokens, compile_ms, context
        )

    async def compile(self, request: Request, context: Context) -> tuple[Compiled, float]:
        work = partial(self._compiler.compile, request, context.cache_salt)
        started, is_small = time.perf_counter(), context.size <= _COMPILED_AT_ONCE
        with stage("compile", model=self.info.name):
            compiled = work() if is_small else await asyncio.to_thread(work)
        return compiled, (time.perf_counter() - started) * 1000

    async def read(
        self,
        request: Request,
        prompts: Mapping[str, Prompt],
        billed: int,
        compile_ms: float,
        context: Context,
    ) -> Reply:
        """Answer those of the request's questions whose prompts are given."""
        readouts = []
        for step in split(list(prompts.values())):
            await context.before_step(step)
            with stage("engine", model=self.info.name, prompts=len(step.prompts)) as noted:
                readout = await self._engine.score(step.prompts, context.cache_salt, context.meter)
                noted.update(queue_ms=readout.queue_ms, compute_ms=readout.compute_ms)
            readouts.append(readout)
        answers, rows = {}, (logits for readout in readouts for logits in readout.logits)
        for name, logits in zip(prompts, rows, strict=True):
            question = request.questions[name]
            probabilities = softmax(logits, getattr(self._temperatures, question.type))
            answers[name] = make_answer(question, probabilities, self.info.name)
        total = sum(len(prompt.token_ids) for prompt in prompts.values())
        usage = Usage(billed, total, total - sum(readout.cached_tokens for readout in readouts))
        queue_ms = sum(readout.queue_ms for readout in readouts)
        timing = Timing(compile_ms, queue_ms, sum(readout.compute_ms for readout in readouts))
        return Reply(self.info.name, answers, usage, timing)


class RestrictedModel:
    """A narrow model as a default that nobody chose. It refuses what it was not made for."""

    def __init__(self, model: SingleModel, domain: Domain) -> None:
        self._model, self._domain, self.info = model, domain, model.info

    async def score(self, request: Request, context: Context = OWN_WORK) -> Reply:
        if not self._domain.covers(request):
            name = self.info.name
            raise InvalidRequest(
                f"no model is named, and the default, {name}, was made only for "
                f"{self._domain.purpose}; its answer to this would mean nothing. Name a "
                "general model, such as --model bobcat-flash-1.2-fp8 on a GPU, or a server with "
                f"--scorer. --model {name} asks it anyway"
            )
        return await self._model.score(request, context)


def softmax(logits: Sequence[float], temperature: float) -> list[float]:
    """Probabilities from logits. Minus infinity gives 0, as long as one logit is finite."""
    top = max(logits)
    if not math.isfinite(top) or any(map(math.isnan, logits)):
        raise ScorerError("the model's logits are NaN or infinite; check its weights and precision")
    weights = [math.exp((logit - top) / temperature) for logit in logits]
    total = math.fsum(weights)
    return [weight / total for weight in weights]
