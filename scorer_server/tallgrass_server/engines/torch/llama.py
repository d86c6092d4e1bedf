"""The forward pass of Llama and its close kin, over several prompts' tokens laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tallgrass_server.engines.prefill.packed import Piece
from tallgrass_server.engines.prefill.spans import Span
from tallgrass_server.engines.torch.attention import attend
from tallgrass_server.engines.torch.kv_cache import TensorSpan
from tallgrass_server.engines.torch.linear import ROW_MULTIPLE, Linear, fastest_linear

_FAMILY = ("llama", "mistral", "qwen2", "qwen3")
# Other kinds turn a token by an angle that depends on the length of its prompt.
_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")


def is_llama(model: Any) -> bool:
    """Whether `Llama` computes what this model's own code does."""
    config = model.config
    return (
        config.model_type in _FAMILY
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in _FIXED_ROTATIONS
        and config.rope_parameters.get("partial_rotary_factor", 1) == 1
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
    )


class Llama:
    """A Llama's weights, rearranged for passes over several prompts at once."""

    def __init__(self, model: Any) -> None:
        """Takes the model apart, so that no layer's weights are held twice."""
        body, self._head_size = model.model, model.model.layers[0].self_attn.head_dim
        self._embeddings: Tensor = body.embed_tokens.weight
        self._head: Tensor = model.lm_head.weight
        self._norm, self._rotary = _Norm.of(body.norm), body.rotary_emb
        self._key_heads = model.config.num_key_value_heads
        self._layers = [_Layer(body.layers.pop(0)) for _ in range(len(body.layers))]
        self.layers_run = 0

    def new_span(self, count: int) -> Span:
        shape = len(self._layers), 2 * self._key_heads, count, self._head_size
        return TensorSpan([self._embeddings.new_empty(shape)])

    def __call__(self, pieces: Sequence[Piece]) -> list[list[float]]:
        """The candidates' logits, for each piece that has candidates."""
        bounds = [0, *accumulate(piece.count for piece in pieces)]
        places = [slice(*pair) for pair in pairwise(bounds)]
        # For each piece and each layer, the parts of its keys and values.
        memories = [list(zip(*(s.tensors[0] for s in p.spans), strict=True)) for p in pieces]
        hidden, turns = self._embed(pieces, places)
        for depth, layer in enumerate(self._layers):
            self.layers_run += 1
            parts = [memory[depth] for memory in memories]
            normed = layer.before_attention(hidden)
            fresh = layer.keys_and_values(normed, turns)
            for place, memory in zip(places, parts, strict=True):
                memory[-1].copy_(fresh[:, place])
            if layer is self._layers[-1]:
                # No layer is left to read the other positions.
                ends = [i for i, piece in enumerate(pieces) if piece.candidates is not None]
                if not ends:
                    return []
                last = torch.tensor([bounds[i + 1] - 1 for i in ends], device=hidden.device)
                hidden, normed, turns = hidden[last], normed[last], turns[last]
                places = [slice(row, row + 1) for row in range(len(ends))]
                parts = [parts[i] for i in ends]
            # Each piece's queries give way to what they find.
            queries = layer.queries(normed, turns)
            for place, memory in zip(places, parts, strict=True):
                attend(queries[place], memory, out=queries[place])
            hidden = layer.finish(hidden, queries.flatten(1))
        wanted = [list(piece.candidates) for piece in pieces if piece.candidates is not None]
        states = zip(wanted, self._norm(hidden).float(), strict=True)
        return [(self._head[rows].float() @ state).tolist() for rows, state in states]

    def _embed(self, pieces: Sequence[Piece], places: list[slice]) -> tuple[Tensor, Tensor]:
        """Each token's embedding, and its position as the complex numbers that turn its heads."""
        count = places[-1].stop
        inputs = np.zeros((2, count + -count % ROW_MULTIPLE), np.int64)
        for piece, place in zip(pieces, places, strict=True):
            inputs[0, place] = piece.tokens[piece.start :]
            inputs[1, place] = np.arange(piece.start, len(piece.tokens))
        tokens, positions = torch.from_numpy(inputs).to(self._embeddings.device)
        angles = positions[:, None, None] * self._rotary.inv_freq.float()
        turns = torch.complex(angles.cos(), angles.sin()) * self._rotary.attention_scaling
        return functional.embedding(tokens, self._embeddings), turns


@dataclass(frozen=True)
class _Norm:
    weight: Tensor
    epsilon: float

    @classmethod
    def of(cls, module: Any, order: Tensor | slice = slice(None)) -> "_Norm":
        return cls(module.weight[order], module.variance_epsilon)

    def __call__(self, x: Tensor) -> Tensor:
        if not (x.is_cpu and x.dtype == torch.float32):
            return functional.rms_norm(x, self.weight.shape, self.weight, self.epsilon)
        # On a CPU torch has no fused kernel for that, and would make three copies of x.
        squares = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_()
        scale: Tensor = squares.div_(x.shape[-1]).add_(self.epsilon).rsqrt_()
        return (x * scale).mul_(self.weight)


class _Layer:
    def __init__(self, source: Any) -> None:
        attention, mlp = source.self_attn, source.mlp
        self._size = attention.head_dim
        # transformers turns a head's element i with its element i + size / 2. Side by side, the
        # two are one complex number. Scores are the same in any order that keys and queries share.
        paired = torch.arange(self._size).view(2, -1).T.flatten()
        self.before_attention = _Norm.of(source.input_layernorm)
        self._query = _join((attention.q_proj, paired))
        self._key_value = _join((attention.k_proj, paired), (attention.v_proj, None))
        self._query_norm, self._key_norm = (
            _Norm.of(getattr(attention, name), paired) if hasattr(attention, name) else None
            for name in ("q_norm", "k_norm")
        )
        self._before_mlp = _Norm.of(source.post_attention_layernorm)
        self._output, self._gate, self._up, self._down = (
            fastest_linear(module.weight, module.bias)
            for module in (attention.o_proj, mlp.gate_proj, mlp.up_proj, mlp.down_proj)
        )

    def queries(self, normed: Tensor, turns: Tensor) -> Tensor:
        """[tokens, heads, size]"""
        heads = self._query(normed).view(len(normed), -1, self._size)
        _turn(heads, turns, self._query_norm)
        return heads

    def keys_and_values(self, normed: Tensor, turns: Tensor) -> Tensor:
        """[key heads and then value heads, tokens, size]"""
        heads = self._key_value(normed).view(len(normed), -1, self._size)
        _turn(heads[:, : heads.shape[1] // 2], turns, self._key_norm)
        return heads.transpose(0, 1)

    def finish(self, hidden: Tensor, attended: Tensor) -> Tensor:
        hidden = self._output(attended).add_(hidden)
        normed = self._before_mlp(hidden)
        gated = functional.silu(self._gate(normed), inplace=True).mul_(self._up(normed))
        return self._down(gated).add_(hidden)


def _turn(heads: Tensor, turns: Tensor, norm: _Norm | None) -> None:
    """Apply rotary embeddings in place, in float32 whatever the precision of `heads`."""
    exact = (norm(heads) if norm else heads).float()
    torch.view_as_complex(torch.unflatten(exact, -1, (-1, 2))).mul_(turns)
    if exact is not heads:
        heads.copy_(exact)


def _join(*parts: tuple[Any, Tensor | None]) -> Linear:
    """One layer that gives the outputs of several, each with its heads' elements in an order."""

    def joined(name: str) -> Tensor:
        return torch.cat([_reorder(getattr(module, name), order) for module, order in parts])

    return fastest_linear(joined("weight"), None if parts[0][0].bias is None else joined("bias"))


def _reorder(rows: Tensor, order: Tensor | None) -> Tensor:
    if order is None:
        return rows
    return torch.unflatten(rows, 0, (-1, len(order)))[:, order].flatten(0, 1)
