"""Runs a Llama in passes that are packed with the new tokens of several prompts and requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from tallgrass_server.engines.contract import Prompt, Tokens, matching_length
from tallgrass_server.engines.prefill.job import Job
from tallgrass_server.engines.prefill.prefix_cache import PrefixCache
from tallgrass_server.engines.prefill.spans import Span, cut


@dataclass(frozen=True)
class Piece:
    """The part of a prompt that one pass computes: `tokens[start:]`."""

    tokens: Tokens
    start: int
    # Of all of `tokens`. The pass fills the last; the others may be those of pieces before it.
    spans: list[Span]
    # None if the prompt goes on after this piece.
    candidates: Tokens | None

    @property
    def count(self) -> int:
        return len(self.tokens) - self.start


class PackedModel(Protocol):
    """A model that computes pieces of prompts."""

    layers_run: int

    def new_span(self, count: int) -> Span:
        """Room for the keys and values of so many tokens."""

    def __call__(self, pieces: Sequence[Piece]) -> list[list[float]]:
        """Fill each piece's last span, and give the logits of those that have candidates."""


class PackedRunner:
    """A Runner for Llamas, which fills each pass from as many jobs as fit."""

    def __init__(self, model: PackedModel, cache: PrefixCache, pass_tokens: int) -> None:
        self._model, self._cache, self._pass_tokens = model, cache, pass_tokens

    @property
    def steps(self) -> int:
        return self._model.layers_run

    def run(self, job: Job, waiting: Sequence[Job]) -> list[Job]:
        plans = {job: self._plan(job, [], self._pass_tokens)}
        for other in waiting:
            room = self._pass_tokens - sum(p.count for plan in plans.values() for p in plan)
            shared = [p for one in plans if one.cache_salt == other.cache_salt for p in plans[one]]
            plan = self._plan(other, shared, room)
            # A request joins only if all of it fits, so that none waits for a part of another.
            if sum(piece.candidates is not None for piece in plan) < len(other.prompts):
                break
            plans[other] = plan
        self._compute(plans)
        plan = plans.pop(job)
        while not (job.done or job.abandoned.is_set()):
            # The last piece has the request's shared prefix, which may not fit in the cache.
            plan = self._plan(job, plan[-1:], self._pass_tokens)
            self._compute({job: plan})
        return list(plans)

    def _plan(self, job: Job, before: Sequence[Piece], room: int) -> list[Piece]:
        """As much of what is left of a job as `room` new tokens allow."""
        plan: list[Piece] = []
        for prompt in job.prompts[len(job.logits) :]:
            if not room:
                break
            plan.append(self._piece(prompt, job.cache_salt, [*before, *plan], room))
            room -= plan[-1].count
        return plan

    def _piece(self, prompt: Prompt, salt: str, before: Sequence[Piece], room: int) -> Piece:
        """A prompt's next piece, after the longest prefix in the cache or an earlier piece."""
        head = prompt.token_ids[:-1]
        hit = self._cache.find(salt, head, recurrent=False)
        start, spans = hit.length, hit.spans
        for other in before:
            # Only a piece that has the very next token can offer more.
            if start < len(head) and other.tokens[start : start + 1] == head[start : start + 1]:
                matched = matching_length(other.tokens, head)
                if matched > start:
                    start, spans = matched, cut(other.spans, 0, matched)
        tokens = prompt.token_ids[: start + room]
        candidates = prompt.candidate_ids if len(tokens) > len(head) else None
        return Piece(tokens, start, [*spans, self._model.new_span(len(tokens) - start)], candidates)

    def _compute(self, plans: dict[Job, list[Piece]]) -> None:
        logits = iter(self._model([piece for plan in plans.values() for piece in plan]))
        for job, plan in plans.items():
            for piece in plan:
                self._cache.add(job.cache_salt, piece.tokens, piece.spans)
                job.computed_tokens += piece.count
                if piece.candidates is not None:
                    job.logits.append(next(logits))
