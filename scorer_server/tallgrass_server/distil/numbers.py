"""Embeddings that change smoothly with a token's number, so that none is learnt alone."""

import math
from collections.abc import Sequence

import torch

_WAVES, _LARGEST = 12, 1_000


class NumberEmbeddings(torch.nn.Module):
    """A part of each number's embedding, which is a sum of waves over its logarithm.

    Plain numbers share one set of waves, and so do the tokens of each quantity, such as HP 12.
    """

    def __init__(self, vocabulary: Sequence[str], width: int) -> None:
        super().__init__()
        known, found = set(vocabulary), []
        for token, text in enumerate(vocabulary):
            start = text.rstrip("0123456789")
            # A name such as ROUTE 29 has no sibling with 0.
            if start != text and f"{start}0" in known:
                found.append((token, start, int(text[len(start) :])))
        starts = sorted({start for _, start, _ in found})
        sizes = torch.tensor([number for *_, number in found]).log1p() / math.log(_LARGEST)
        orders = torch.arange(_WAVES)
        waves = torch.cos(math.pi * sizes[:, None] * orders) / (1 + orders / 2)
        self._tokens = torch.nn.Buffer(torch.tensor([one[0] for one in found]), persistent=False)
        self._waves = torch.nn.Buffer(waves, persistent=False)
        rows = torch.tensor([starts.index(start) for _, start, _ in found])[:, None] * _WAVES
        self._rows = torch.nn.Buffer(rows + orders, persistent=False)
        # A plain number can be a name too, as an option's identifier is.
        quantities = torch.tensor([token for token, start, _ in found if start], dtype=torch.long)
        self.quantities = torch.nn.Buffer(quantities, persistent=False)
        self.weight = torch.nn.Parameter(torch.zeros(len(starts) * _WAVES, width))

    def added_to(self, table: torch.Tensor) -> torch.Tensor:
        """The whole embeddings, from a table with the part that is each token's own."""
        smooth = torch.nn.functional.embedding_bag(
            self._rows, self.weight, mode="sum", per_sample_weights=self._waves
        )
        return table.index_add(0, self._tokens, smooth)

    @torch.no_grad()
    def initialize(self, table: torch.Tensor, size: float) -> None:
        """Make the numbers of a new table mostly smooth, and its quantities wholly so."""
        table[self._tokens] *= 0.3
        table[self.quantities] = 0
        self.weight.normal_(0, 0.8 * size)
