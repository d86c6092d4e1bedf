"""A fast model first, and a strong one for the questions that it is unsure of or unfit for."""

from dataclasses import replace

from tallgrass.protocol.info import ModelInfo
from tallgrass.protocol.reply import Answer, ChoiceAnswer, NoulAnswer, Reply, Timing, Usage
from tallgrass.protocol.request import Request
from tallgrass_server.gateway.scoring import OWN_WORK, Context, SingleModel
from tallgrass_server.prompt.compiler import OverModelLimit

NAME = "cascade"
# Upstream's bound for Bobcat Flash, which loses accuracy beyond it.
_FAST_OPTIONS = 64


class Cascade:
    """Two models that are served as one."""

    def __init__(
        self, fast: SingleModel, strong: SingleModel, threshold: float, fast_tokens: int | None
    ) -> None:
        """A prompt of over `fast_tokens` goes straight to the strong model."""
        self._fast, self._strong, self._threshold = fast, strong, threshold
        self._fast_tokens = fast_tokens or fast.info.max_prompt_tokens
        self.info = ModelInfo(
            NAME,
            f"{fast.info.name}, then {strong.info.name} under a probability of {threshold:g}",
            revision="",
            engine=NAME,
            max_options=strong.info.max_options,
            max_prompt_tokens=strong.info.max_prompt_tokens,
        )

    async def score(self, request: Request, context: Context = OWN_WORK) -> Reply:
        """Answer each question by the model that suits it. It is billed once, whichever read it."""
        try:
            compiled, compile_ms = await self._fast.compile(request, context)
        except OverModelLimit:
            return replace(await self._strong.score(request, context), model=NAME)
        fit = {
            name: prompt
            for name, prompt in compiled.prompts.items()
            if len(prompt.candidate_ids) <= _FAST_OPTIONS
            and len(prompt.token_ids) <= self._fast_tokens
        }
        replies = [Reply(NAME, {}, timing=Timing(compile_ms))]
        if fit:
            replies.append(
                await self._fast.read(request, fit, billed=0, compile_ms=0, context=context)
            )
        answers = {n: a for n, a in replies[-1].answers.items() if _top(a) >= self._threshold}
        if rest := {n: q for n, q in request.questions.items() if n not in answers}:
            replies.append(await self._strong.score(replace(request, questions=rest), context))
            answers |= replies[-1].answers
        usage = sum((reply.usage for reply in replies), Usage())
        return Reply(
            NAME,
            {name: answers[name] for name in request.questions},
            replace(usage, billed_tokens=compiled.billed_tokens),
            sum((reply.timing for reply in replies), Timing()),
        )


def _top(answer: Answer) -> float:
    if isinstance(answer, NoulAnswer):
        return max(answer.noul, 1 - answer.noul)
    if isinstance(answer, ChoiceAnswer):
        return max(answer.probabilities.values())
    return max(answer.probabilities)
