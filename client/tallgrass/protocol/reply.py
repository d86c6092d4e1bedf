"""Replies and their answers. An answer holds probabilities; all else is derived from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tallgrass.protocol.content import Content
from tallgrass.protocol.errors import BadReply
from tallgrass.protocol.request import Choice, Noul, Question

_SUM_TOLERANCE = 1e-4


@dataclass(frozen=True)
class ChoiceAnswer:
    """The answer to a Choice: a probability for each option, in the request's order.

    >>> answer = ChoiceAnswer({"fight": 0.75, "run": 0.25})
    >>> answer.choice, answer.confidence
    ('fight', 0.5)
    """

    probabilities: Mapping[str, float]
    model: str = ""

    @property
    def choice(self) -> str:
        """The most probable option. A tie goes to the earlier one."""
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def confidence(self) -> float:
        """0 for an even spread, 1 for certainty or a single option."""
        even = 1 / len(self.probabilities)
        if even == 1:
            return 1.0
        return max(0.0, (max(self.probabilities.values()) - even) / (1 - even))


@dataclass(frozen=True)
class NoulAnswer:
    """The answer to a Noul: the probability that it is true."""

    noul: float
    model: str = ""


@dataclass(frozen=True)
class ScoreAnswer:
    """The answer to a Score: a probability for each level of the legend, lowest first.

    >>> ScoreAnswer((0.0, 0.5, 0.5), ("low", "mid", "high")).score
    1.5
    """

    probabilities: tuple[float, ...]
    legend: tuple[Content, ...]
    model: str = ""

    @property
    def score(self) -> float:
        """The expected level, counted from 0."""
        return sum(level * p for level, p in enumerate(self.probabilities))

    @property
    def confidence(self) -> float:
        """How closely the probability gathers at the likeliest level, from 0 to 1."""
        count = len(self.probabilities)
        if count == 1:
            return 1.0
        mode = self.probabilities.index(max(self.probabilities))
        spread = sum(p * abs(level - mode) for level, p in enumerate(self.probabilities))
        even_spread = sum(abs(level - (count - 1) / 2) for level in range(count)) / count
        return max(0.0, 1 - spread / even_spread)


Answer = ChoiceAnswer | NoulAnswer | ScoreAnswer


@dataclass(frozen=True)
class Usage:
    """A request's token counts.

    Billed tokens are the state, once, and each question. Prompt tokens are those of all prompts,
    each with the state. Computed tokens are those that were not in the cache.
    """

    billed_tokens: int = 0
    prompt_tokens: int = 0
    computed_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.billed_tokens + other.billed_tokens,
            self.prompt_tokens + other.prompt_tokens,
            self.computed_tokens + other.computed_tokens,
        )


@dataclass(frozen=True)
class Timing:
    """Where the server's time for a request went, in milliseconds."""

    compile_ms: float = 0.0
    queue_ms: float = 0.0
    compute_ms: float = 0.0

    def __add__(self, other: "Timing") -> "Timing":
        return Timing(
            self.compile_ms + other.compile_ms,
            self.queue_ms + other.queue_ms,
            self.compute_ms + other.compute_ms,
        )


@dataclass(frozen=True)
class Cost:
    """A request's share of the GPU's busy time. Dollars are None if the scorer has no price."""

    gpu_seconds: float
    usd: float | None = None


@dataclass(frozen=True)
class Reply:
    """A scorer's answers by question id, in the request's order. Not every one gives a cost.

    >>> answers = {"move": ChoiceAnswer({"fight": 0.2, "run": 0.8}), "safe": NoulAnswer(0.1)}
    >>> reply = Reply("a-model", answers)
    >>> reply.choices["move"].choice, reply.nouls["safe"].noul
    ('run', 0.1)
    """

    model: str
    answers: Mapping[str, Answer]
    usage: Usage = Usage()
    timing: Timing = Timing()
    cost: Cost | None = None
    # The address that answered. Empty for a local player.
    scorer: str = field(default="", compare=False)

    @property
    def choices(self) -> dict[str, ChoiceAnswer]:
        """The answers to the choice questions."""
        return {k: a for k, a in self.answers.items() if isinstance(a, ChoiceAnswer)}

    @property
    def nouls(self) -> dict[str, NoulAnswer]:
        """The answers to the noul questions."""
        return {k: a for k, a in self.answers.items() if isinstance(a, NoulAnswer)}

    @property
    def scores(self) -> dict[str, ScoreAnswer]:
        """The answers to the score questions."""
        return {k: a for k, a in self.answers.items() if isinstance(a, ScoreAnswer)}


def make_answer(question: Question, probabilities: Sequence[float], model: str) -> Answer:
    """Check that the probabilities fit the question (a noul's are false, true) and name them."""
    if len(probabilities) != question.size:
        raise BadReply(f"{len(probabilities)} probabilities came back, not {question.size}")
    for probability in probabilities:
        if not 0 <= probability <= 1:
            raise BadReply(f"{probability} came back as a probability")
    total = math.fsum(probabilities)
    if abs(total - 1) > _SUM_TOLERANCE:
        raise BadReply(f"the probabilities sum to {total:g}, not 1")
    if isinstance(question, Choice):
        return ChoiceAnswer(dict(zip(question.options, probabilities, strict=True)), model)
    if isinstance(question, Noul):
        return NoulAnswer(probabilities[1], model)
    return ScoreAnswer(tuple(probabilities), tuple(question.levels), model)
