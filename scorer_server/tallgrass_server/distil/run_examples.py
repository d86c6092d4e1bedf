"""Reads the training examples out of one run."""

import hashlib
import json
import random
import statistics
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tallgrass import InputError, Request, Scorer, ScorerError
from tallgrass.protocol.content import compact
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun
from tallgrass.scorers.single_option import worth_asking
from tallgrass_server.distil.examples import (
    Answers,
    Example,
    ballots_in,
    fields_in,
    logged_answers,
    mean_of,
    request_in,
)
from tallgrass_server.distil.renaming import Matching, names_in, renamed
from tallgrass_server.distil.variations import vary

# A variation can be nonsense. It is kept if the teacher is this sure of it, as a share of how sure
# it usually is.
_LEAST_CONFIDENCE = 0.95
# The share of the variations in which a name is replaced too.
_RENAMED = 0.7


@dataclass
class RunExamples:
    """The distinct examples of one run."""

    # By a digest of what the student reads of each.
    examples: dict[str, Example] = field(default_factory=dict)
    repeats: int = 0
    # Those that answered in the log.
    models: list[str] = field(default_factory=list)

    def packed(self) -> bytes:
        return zlib.compress(json.dumps(vars(self)).encode(), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> "RunExamples":
        found = cls(**json.loads(zlib.decompress(packed)))
        return replace(found, examples={k: Example(*v) for k, v in found.examples.items()})


class Reader:
    """Reads a run's examples. With a teacher, its answers take the place of the logged ones.

    Those of the model that is `trusted` stay.
    """

    def __init__(
        self,
        run: StoredRun,
        normalize: Callable[[str], str],
        teacher: Scorer | None,
        trusted: str | None = None,
    ) -> None:
        self._run, self._normalize, self._teacher = run, lru_cache(256)(normalize), teacher
        self._trusted, self._found = trusted, RunExamples()

    def read(self, variations: int = 0, seed: int = 0, model: str | None = None) -> RunExamples:
        """Read every decision, and then vary them. `model` is the one to ask the teacher for."""
        alike: dict[tuple[str, ...], list[tuple[Request, float | None]]] = {}
        for line in self._run.decisions():
            if line.model and line.model not in self._found.models:
                self._found.models.append(line.model)
            if not (request := worth_asking(request_in(line, model))):
                continue
            kind = f"{self._run.details.game} {line.kind}"
            is_trusted = self._trusted in (line.model, line.request.model)
            teacher = None if is_trusted else self._teacher
            logged = logged_answers(line, None if teacher else request)
            try:
                new = dict(self._new_examples(request, kind, logged, teacher))
            except InputError:
                raise
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                # A rule player takes the shape of its game's states for granted.
                raise BadRun(
                    f"{line.source} has a state that the teacher cannot read ({error!r})"
                ) from None
            self._found.repeats += len(ballots_in(request)) - len(new)
            self._found.examples |= new
            if new and variations:
                name, question = next(iter(request.questions.items()))
                # Its own question, in one order, is all that is worth a teacher's time.
                lone = replace(request, questions={name: question}), next(iter(new.values())).error
                alike.setdefault((kind, compact(question.instructions)), []).append(lone)
        chance = random.Random(f"variations {seed} {self._run.details.seed}")
        usual = self._usual_confidence()
        states = (request.state for originals in alike.values() for request, _ in originals)
        names = names_in(self._normalize(compact(state)) for state in states)
        for (kind, _), originals in alike.items():
            for digest, example in self._varied(originals, kind, variations, names, chance):
                if max(example.probabilities) >= _LEAST_CONFIDENCE * usual.get(example.kind, 1):
                    self._found.examples[digest] = example
        return self._found

    def _usual_confidence(self) -> dict[str, float]:
        tops: dict[str, list[float]] = {}
        for example in self._found.examples.values():
            tops.setdefault(example.kind, []).append(max(example.probabilities))
        return {kind: statistics.median(found) for kind, found in tops.items()}

    def _varied(
        self,
        originals: Sequence[tuple[Request, float | None]],
        kind: str,
        count: int,
        names: list[str],
        chance: random.Random,
    ) -> Iterator[tuple[str, Example]]:
        """Variations of these requests. Each is expected to be as hard as its original was."""
        states = [request.state for request, _ in originals]
        matched = self._run.details.read_as(Matching).matched
        for place, state in vary(states, count, chance, self._normalize):
            request, error = originals[place]
            try:
                request = replace(request, state=state)
                if matched and chance.random() < _RENAMED:
                    request = renamed(request, matched, names, chance)
                new = list(self._new_examples(request, kind, {}, self._teacher))
            except ScorerError:
                raise
            except Exception:
                # It has grown past a limit, or a rule player cannot make sense of it.
                continue
            yield from ((digest, example._replace(error=error)) for digest, example in new)

    def _new_examples(
        self, request: Request, kind: str, logged: Answers, teacher: Scorer | None
    ) -> Iterator[tuple[str, Example]]:
        """A request's examples that are new. One asked in several orders gets their mean."""
        state, ballots, answers = compact(request.state), ballots_in(request), logged
        digests = {
            _digest(self._normalize(state) + self._normalize(text)): text for text in ballots
        }
        new = {d: text for d, text in digests.items() if d not in self._found.examples}
        if new and teacher:
            choices = teacher.score(request).choices
            answers = {name: one.probabilities for name, one in choices.items()}
        fields = "\n".join(path[-1] for path in fields_in(request.state))
        for digest, text in new.items():
            if given := [answers[name] for name in ballots[text] if name in answers]:
                shares, first = mean_of(given, json.loads(text)[1]), ballots[text][0]
                verb = max(shares, key=shares.__getitem__).partition(" ")[0]
                example = Example(
                    state, text, tuple(shares.values()), f"{kind} {first}", verb, fields
                )
                if teacher and (played := logged.get(first)):
                    error = sum(abs(share - played.get(o, 0)) for o, share in shares.items()) / 2
                    example = example._replace(error=min(1, error))
                yield digest, example


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
