"""Which questions a student meets next. Most of a game is easy, and a few decisions settle it."""

from collections import Counter
from collections.abc import Sequence

import torch

from tallgrass_server.distil.examples import Example

# How much a question that has not been met, and one that is known, count beside one that is wrong.
_UNMET, _KNOWN = 0.2, 0.02


class Syllabus(torch.nn.Module):
    """A module, so that a checkpoint holds it like the rest."""

    def __init__(self, examples: Sequence[Example]) -> None:
        super().__init__()
        self._rarity = torch.tensor(_rarities(examples), dtype=torch.float64)
        self.difficulty = torch.nn.Buffer(torch.full([len(examples)], _UNMET))

    def draw(self, count: int, seed: int) -> list[int]:
        ends = (self._rarity * self.difficulty).cumsum(0)
        lots = torch.rand(count, generator=torch.Generator().manual_seed(seed), dtype=ends.dtype)
        return torch.searchsorted(ends, lots * ends[-1]).tolist()

    def mark(self, places: list[int], errors: torch.Tensor) -> None:
        """`errors` are the shares of probability that were misplaced."""
        self.difficulty[places] = _KNOWN + errors


def _rarities(examples: Sequence[Example]) -> list[float]:
    """A kind of question, or a case of a kind, that is 100 times rarer is met a tenth as often.

    A case is a deed and its state's rarest field, such as a fight with one that is to be caught.
    """
    shapes, fields = Counter((one.kind, one.fields) for one in examples), Counter[tuple[str, str]]()
    for (kind, names), count in shapes.items():
        fields.update({(kind, name): count for name in names.split("\n")})
    rarest = {
        (kind, names): min(names.split("\n"), key=lambda name: fields[kind, name])
        for kind, names in shapes
    }
    cases = [(one.kind, one.verb, rarest[one.kind, one.fields]) for one in examples]
    totals: dict[str, float] = {}
    counts, kinds = Counter(cases), Counter(one.kind for one in examples)
    for (kind, _, _), count in counts.items():
        totals[kind] = totals.get(kind, 0) + count**0.5
    return [(kinds[one[0]] / counts[one]) ** 0.5 / totals[one[0]] for one in cases]
