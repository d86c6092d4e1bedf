"""Which questions a student meets next. Most of a game is easy, and a few decisions settle it."""

from collections import Counter
from collections.abc import Hashable, Sequence

import torch

from tallgrass.runs.records import ACTION
from tallgrass_server.distil.examples import Example

# How much a question that is known counts beside one that is wrong.
_KNOWN = 0.02
# The error that is expected of a case at first, and how far each answer moves it.
_UNMET, _PACE = 0.3, 0.05
# How much a question counts whose answer is not carried out.
_SIDE_QUESTION = 0.1

# A kind of question, a deed and its state's rarest field, such as a throw at one to be caught.
_Case = tuple[str, str, str]


class Sampler(torch.nn.Module):
    """Draws examples by their rarity and the student's errors. As a module, it is checkpointed.

    A short training meets most questions once or never, so each is also judged by its case.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        super().__init__()
        cases = _cases(examples)
        self._rarity = torch.tensor(_rarities(cases), dtype=torch.float64)
        self._cases = _numbered(cases)
        self._games = _numbered([one.kind.partition(" ")[0] for one in examples])
        self._shares = self._games.bincount().sqrt()
        errors = [torch.nan if one.error is None else one.error for one in examples]
        self.errors = torch.nn.Buffer(torch.tensor(errors))
        self.case_errors = torch.nn.Buffer(torch.full([len(set(cases))], _UNMET))

    def draw(self, count: int, seed: int) -> list[int]:
        """Draw examples' indices. Each game keeps its share, or a hard one would take them all."""
        usual = self.case_errors[self._cases]
        expected = torch.where(self.errors.isnan(), usual, (self.errors + usual) / 2)
        weights = self._rarity * (_KNOWN + expected)
        ends = (weights * (self._shares / self._games.bincount(weights))[self._games]).cumsum(0)
        lots = torch.rand(count, generator=torch.Generator().manual_seed(seed), dtype=ends.dtype)
        return torch.searchsorted(ends, lots * ends[-1]).tolist()

    def mark(self, places: list[int], errors: torch.Tensor) -> None:
        """Record the share of probability that the student misplaced on each of these examples."""
        self.errors[places] = errors
        cases, size = self._cases[places], len(self.case_errors)
        met = cases.bincount(minlength=size)
        means = cases.bincount(errors, size) / met.clamp(min=1)
        self.case_errors.lerp_(means, 1 - (1 - _PACE) ** met)


def _numbered(values: Sequence[Hashable]) -> torch.Tensor:
    numbers: dict[Hashable, int] = {}
    return torch.tensor([numbers.setdefault(one, len(numbers)) for one in values])


def _cases(examples: Sequence[Example]) -> list[_Case]:
    shapes, fields = Counter((one.kind, one.fields) for one in examples), Counter[tuple[str, str]]()
    for (kind, names), count in shapes.items():
        fields.update({(kind, name): count for name in names.split("\n")})
    rarest = {
        (kind, names): min(names.split("\n"), key=lambda name: fields[kind, name])
        for kind, names in shapes
    }
    return [(one.kind, one.verb, rarest[one.kind, one.fields]) for one in examples]


def _rarities(cases: Sequence[_Case]) -> list[float]:
    """Each example's weight. What is 100 times rarer is met a tenth as often."""
    totals: dict[str, float] = {}
    counts, kinds = Counter(cases), Counter(kind for kind, _, _ in cases)
    for (kind, _, _), count in counts.items():
        totals[kind] = totals.get(kind, 0) + count**0.5
    worth = {kind: 1 if kind.endswith(f" {ACTION}") else _SIDE_QUESTION for kind in kinds}
    return [worth[one[0]] * (kinds[one[0]] / counts[one]) ** 0.5 / totals[one[0]] for one in cases]
