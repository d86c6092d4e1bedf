"""What a model remembers of the tokens that it has run, in any library's arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Span(ABC):
    """The keys and the values of every attention layer, for a run of tokens."""

    # The last axis but one is the tokens'.
    tensors: list[Any]

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors)

    @property
    def length(self) -> int:
        return self.tensors[0].shape[-2] if self.tensors else 0

    def view(self, start: int, stop: int) -> Self:
        return type(self)([tensor[..., start:stop, :] for tensor in self.tensors])

    @abstractmethod
    def compact(self) -> Self:
        """The span with its views copied, since a view keeps other tokens' memory alive."""

    @staticmethod
    @abstractmethod
    def concatenate(tensors: Sequence[Any]) -> Any:
        """One tensor with the tokens of all of these."""


def cut(spans: Sequence[Span], start: int, stop: int) -> list[Span]:
    """Views of these tokens, of spans that follow one another."""
    views = []
    for span in spans:
        if start < span.length and stop > 0:
            views.append(span.view(max(start, 0), min(stop, span.length)))
        start, stop = start - span.length, stop - span.length
    return views


def join(spans: Sequence[Span]) -> Span:
    if len(spans) == 1:
        return spans[0]
    kind, parts = type(spans[0]), zip(*(span.tensors for span in spans), strict=True)
    return kind([kind.concatenate(part) for part in parts])


@dataclass(frozen=True)
class Checkpoint:
    """Copies of the layers that cannot be cut, by index."""

    layers: dict[int, Any]
    nbytes: int
