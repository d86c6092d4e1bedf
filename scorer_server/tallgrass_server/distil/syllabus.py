"""Which questions a student meets next. Most of a game is easy, and a few decisions settle it."""

from collections import Counter
from collections.abc import Sequence

import torch

from tallgrass_server.distil.examples import Example

# How much a question that has not been met, and one that is known, count beside one that is wrong.
_UNMET, _KNOWN = 0.5, 0.02


class Syllabus(torch.nn.Module):
    """A module, so that a checkpoint holds it like the rest."""

    def __init__(self, examples: Sequence[Example]) -> None:
        super().__init__()
        # A kind of question, or a deed of a kind, that is 100 times rarer is met a tenth as often.
        deeds = Counter((one.kind, one.verb) for one in examples)
        kinds, totals = Counter(one.kind for one in examples), dict[str, float]()
        for (kind, _), count in deeds.items():
            totals[kind] = totals.get(kind, 0) + count**0.5
        self._rarity = torch.tensor(
            [(kinds[e.kind] / deeds[e.kind, e.verb]) ** 0.5 / totals[e.kind] for e in examples],
            dtype=torch.float64,
        )
        self.difficulty = torch.nn.Buffer(torch.full([len(examples)], _UNMET))

    def draw(self, count: int, seed: int) -> list[int]:
        ends = (self._rarity * self.difficulty).cumsum(0)
        lots = torch.rand(count, generator=torch.Generator().manual_seed(seed), dtype=ends.dtype)
        return torch.searchsorted(ends, lots * ends[-1]).tolist()

    def mark(self, places: list[int], errors: torch.Tensor) -> None:
        """`errors` are the shares of probability that were misplaced."""
        self.difficulty[places] = _KNOWN + errors
