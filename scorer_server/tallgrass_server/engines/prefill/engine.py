"""An engine's queue of requests, which one thread works through in order."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from tallgrass.protocol.errors import ScorerError
from tallgrass_server.engines.contract import Prompt, Readout
from tallgrass_server.engines.prefill.job import Job, Runner

# Prompts run in chunks. That bounds attention's memory, and how long a cancelled request runs on.
CHUNK_TOKENS = 512


class QueuedEngine:
    """An Engine that gives its requests to a Runner, on a worker of one thread, and times them."""

    def __init__(self, runner: Runner, vocabulary: int, worker: ThreadPoolExecutor) -> None:
        self._runner, self._vocabulary, self._worker = runner, vocabulary, worker
        self._jobs: list[Job] = []

    async def score(self, prompts: Sequence[Prompt], cache_salt: str = "") -> Readout:
        if not prompts:
            return Readout([], 0, 0, 0)
        self._check(prompts)
        self._jobs.append(job := Job(prompts, cache_salt))
        try:
            return await asyncio.wrap_future(self._worker.submit(self._take_turn, job))
        except (RuntimeError, IndexError) as error:
            raise ScorerError(f"the model failed: {error}") from error
        finally:
            job.abandoned.set()
            self._jobs.remove(job)

    def steps(self) -> int:
        return self._runner.steps

    async def close(self) -> None:
        """Waits for the worker, but in no thread that a stuck worker would hold up in turn."""
        for job in self._jobs:
            job.abandoned.set()
        await asyncio.wrap_future(self._worker.submit(lambda: None))
        self._worker.shutdown()

    def _check(self, prompts: Sequence[Prompt]) -> None:
        """Refuse unknown tokens, which would fail a whole pass, and on CUDA all later ones."""
        for prompt in prompts:
            ids = prompt.token_ids + prompt.candidate_ids
            if not prompt.token_ids or min(ids) < 0 or max(ids) >= self._vocabulary:
                raise ScorerError(
                    f"a prompt is empty, or has a token outside the model's {self._vocabulary:,}; "
                    "check that its tokenizer belongs to its weights"
                )

    def _take_turn(self, job: Job) -> Readout:
        """Run a job, unless an earlier one has taken it along already."""
        if job.readout is None:
            waiting = [other for other in self._jobs.copy() if not (other is job or other.done)]
            started = time.perf_counter()
            batch = [job, *self._runner.run(job, waiting)]
            if not job.done:
                raise CancelledError
            compute_ms = (time.perf_counter() - started) * 1000
            computed = sum(member.computed_tokens for member in batch)
            for member in batch:
                total = sum(len(prompt.token_ids) for prompt in member.prompts)
                member.readout = Readout(
                    member.logits,
                    cached_tokens=total - member.computed_tokens,
                    queue_ms=(started - member.queued) * 1000,
                    compute_ms=compute_ms,
                    share=member.computed_tokens / computed,
                )
        assert job.readout
        return job.readout
