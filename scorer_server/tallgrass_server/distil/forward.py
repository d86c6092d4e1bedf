"""A Llama's forward pass for training, with fewer and larger operations than transformers'."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from tallgrass_server.distil.prompts import Rows

HEAD_SIZE = 32
# Minus infinity would give NaN where its probability is 0.
NO_SCORE = -1e9
# Up to so many tokens, a CPU is faster with plain products than with torch's attention kernel.
_SHORT = 256


class Layer(NamedTuple):
    """A layer's weights, joined and with the norms' scales in them."""

    # Queries, keys and values.
    attention: torch.Tensor
    attention_bias: torch.Tensor
    output: torch.Tensor
    output_bias: torch.Tensor
    gate: torch.Tensor
    up: torch.Tensor
    down: torch.Tensor

    @classmethod
    def of(cls, layer: Any, dtype: torch.dtype) -> "Layer":
        own, mlp, scale = layer.self_attn, layer.mlp, layer.post_attention_layernorm.weight
        weight, bias = (
            torch.cat([_paired(q) * own.scaling, _paired(k), v])
            for q, k, v in (
                (own.q_proj.weight, own.k_proj.weight, own.v_proj.weight),
                (own.q_proj.bias, own.k_proj.bias, own.v_proj.bias),
            )
        )
        attention = weight * layer.input_layernorm.weight, bias, own.o_proj.weight, own.o_proj.bias
        dense = mlp.gate_proj.weight * scale, mlp.up_proj.weight * scale, mlp.down_proj.weight
        return cls(*(one.to(dtype) for one in (*attention, *dense)))


def forward(
    body: Any, layers: Sequence[Layer], hidden: torch.Tensor, rows: Rows
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The output at the answer, the last layer's input at the options' ends, and its scores."""
    positions = torch.arange(hidden.shape[1], device=hidden.device)
    angles = positions[:, None] * body.rotary_emb.inv_freq
    turns, epsilon = torch.polar(torch.ones_like(angles), angles), body.norm.variance_epsilon
    for layer in layers[:-1]:
        normed = _Normed.apply(hidden, epsilon, layer.attention.dtype)  # type: ignore[no-untyped-call]
        mixed = functional.linear(normed, layer.attention, layer.attention_bias)
        found = _attend(*_Heads.apply(mixed, turns))  # type: ignore[no-untyped-call]
        hidden = _after_attention(layer, hidden, found, epsilon)
    # No layer is left to read the other positions.
    layer = layers[-1]
    normed = _Normed.apply(hidden, epsilon, layer.attention.dtype)  # type: ignore[no-untyped-call]
    mixed = functional.linear(normed, layer.attention, layer.attention_bias)
    queries, keys, values = _Heads.apply(mixed, turns)  # type: ignore[no-untyped-call]
    query = queries.take_along_dim(rows.last[:, None, :, None], 2)
    scores = (query.float() * keys).sum(-1).masked_fill((positions > rows.last)[:, None], NO_SCORE)
    found = (scores.softmax(-1).to(values.dtype)[..., None] * values).sum(2, keepdim=True)
    answer = _after_attention(layer, _at(hidden, rows.last), found, epsilon)
    return body.norm(answer), _at(normed, rows.ends).float(), scores


class _Normed(torch.autograd.Function):
    """Root-mean-square norm. On a CPU, torch's own takes a dozen passes for its gradient."""

    @staticmethod
    def forward(context: Any, x: Any, epsilon: float, dtype: torch.dtype) -> Any:
        squares = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_()
        scale = squares.div_(x.shape[-1]).add_(epsilon).rsqrt_()
        normed = x * scale
        context.save_for_backward(normed, scale)
        return normed.to(dtype, copy=True)

    @staticmethod
    def backward(context: Any, slope: Any) -> Any:
        normed, scale = context.saved_tensors
        slope = slope.to(normed.dtype, copy=True)
        along = (slope * normed).sum(-1, keepdim=True)
        return slope.addcmul_(normed, along, value=-1 / normed.shape[-1]).mul_(scale), None, None


class _Heads(torch.autograd.Function):
    """Parts queries, keys and values by head, and turns the first two by their positions."""

    @staticmethod
    def forward(context: Any, mixed: Any, turns: torch.Tensor) -> Any:
        context.turns = turns
        parts = mixed.unflatten(-1, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        turned = _turned(parts[:2], turns).to(mixed.dtype)
        return turned[0], turned[1], parts[2].contiguous()

    @staticmethod
    def backward(context: Any, *slopes: torch.Tensor) -> Any:
        rows, heads, length, _ = slopes[0].shape
        whole = slopes[0].new_empty(rows, length, 3, heads, HEAD_SIZE)
        parts, back = whole.permute(2, 0, 3, 1, 4), context.turns.conj().resolve_conj()
        parts[0], parts[1] = _turned(slopes[0], back), _turned(slopes[1], back)
        parts[2] = slopes[2]
        return whole.flatten(2), None


def _turned(x: Any, turns: torch.Tensor) -> Any:
    copy = x.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
    torch.view_as_complex(copy.unflatten(-1, (-1, 2))).mul_(turns)
    return copy


def _paired(weight: Any) -> Any:
    """Puts each two rows that turn together side by side, as a complex number's parts are."""
    return weight.unflatten(0, (-1, 2, HEAD_SIZE // 2)).transpose(1, 2).flatten(0, 2)


def _attend(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    length = queries.shape[2]
    if queries.is_cpu and length <= _SHORT:
        later = queries.new_full((length, length), NO_SCORE).triu(1)
        return (queries @ keys.mT).add_(later).softmax(-1) @ values
    # On a CPU, the kernel's gradient takes far longer in bfloat16.
    q, k, v = (one.float() if one.is_cpu else one for one in (queries, keys, values))
    found = functional.scaled_dot_product_attention(q, k, v, is_causal=True, scale=1)
    return found.to(values.dtype)


def _after_attention(
    layer: Layer, hidden: torch.Tensor, found: torch.Tensor, epsilon: float
) -> torch.Tensor:
    linear = functional.linear
    hidden = hidden + linear(found.transpose(1, 2).flatten(2), layer.output, layer.output_bias)
    normed = _Normed.apply(hidden, epsilon, layer.up.dtype)  # type: ignore[no-untyped-call]
    gated = functional.silu(linear(normed, layer.gate)) * linear(normed, layer.up)
    return hidden + linear(gated, layer.down)


def _at(hidden: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    return hidden.gather(1, positions[..., None].expand(-1, -1, hidden.shape[-1]))
