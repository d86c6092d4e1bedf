"""What a model remembers of the tokens that it has run. All use of transformers' cache is here."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import torch
from transformers import DynamicCache, PreTrainedConfig
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from tallgrass_server.engines.prefill.spans import Checkpoint, Span, join


class TensorSpan(Span):
    """A Span of torch's tensors."""

    def compact(self) -> Self:
        return type(self)([x.clone() if _tensor_bytes(x) > x.nbytes else x for x in self.tensors])

    @staticmethod
    def concatenate(tensors: Sequence[Any]) -> Any:
        return torch.cat(list(tensors), -2)


class KVCache:
    """A model's state after some tokens: keys and values, and any recurrent layers."""

    def __init__(
        self,
        config: PreTrainedConfig,
        length: int = 0,
        spans: Sequence[Span] = (),
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self._config = config
        self.length = length
        self.cache = DynamicCache(config=config)
        layers: list[Any] = self.cache.layers
        for index, layer in enumerate(layers):
            # A sliding-window layer would drop its older keys, and could then not be cut back.
            # A plain one keeps them, and the attention mask still applies the window.
            if type(layer) is DynamicSlidingWindowLayer:
                layers[index] = DynamicLayer()
        self._attention = [layer for layer in layers if type(layer) is DynamicLayer]
        self.recurrent = len(self._attention) < len(layers)
        if spans:
            tensors = join(spans).tensors
            for layer, keys, values in zip(
                self._attention, tensors[::2], tensors[1::2], strict=True
            ):
                layer.lazy_initialization(keys, values)
                layer.keys, layer.values = keys, values
        if checkpoint:
            # Recurrent layers change their state in place, so each user needs its own copy.
            for index, layer in copy.deepcopy(checkpoint.layers).items():
                layers[index] = layer

    def span(self) -> Span:
        pairs = ((layer.keys, layer.values) for layer in self._attention)
        return TensorSpan([tensor for pair in pairs for tensor in pair if tensor is not None])

    def checkpoint(self) -> Checkpoint:
        layers = enumerate(self.cache.layers)
        copies = {i: copy.deepcopy(x) for i, x in layers if type(x) is not DynamicLayer}
        return Checkpoint(copies, sum(_tensor_bytes(vars(layer)) for layer in copies.values()))

    def fork(self) -> "KVCache":
        return KVCache(self._config, self.length, [self.span()], self.checkpoint())


def _tensor_bytes(value: object) -> int:
    if isinstance(value, torch.Tensor):
        return value.untyped_storage().nbytes()
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(_tensor_bytes, value)) if isinstance(value, list | tuple) else 0
