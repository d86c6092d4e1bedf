"""Causal attention of a prompt's newest tokens to all of its tokens, in one layer."""

import math
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention.bias import causal_lower_right

from tallgrass_server.engines.torch_linear import has_onednn, onednn_linear

# The tokens whose scores are worked out together: few enough for those to stay in the CPU's cache.
_TILE = 128
# Sizes are rounded up to these, so that oneDNN meets few shapes.
_TOKEN_MULTIPLE, _KEY_MULTIPLE = 16, 64
# Below these, torch's own kernel is the faster.
_FEWEST_TOKENS, _SMALLEST_HEAD = 16, 32


def attend(queries: Tensor, memory: Sequence[Tensor], out: Tensor) -> None:
    """`queries` and `out` are [tokens, heads, size], and belong to the last tokens in `memory`.

    Each part of `memory` is [key heads and then value heads, tokens, size]. The parts are joined
    for this one layer, where the copy is small enough to stay in the CPU's cache.
    """
    count, _, size = queries.shape
    if count >= _FEWEST_TOKENS and size >= _SMALLEST_HEAD and has_onednn(queries):
        _in_tiles(queries, memory, out)
    else:
        _fused(queries, memory, out)


def _fused(queries: Tensor, memory: Sequence[Tensor], out: Tensor) -> None:
    """On CUDA, in half precision, torch takes FlashAttention for this and builds no mask."""
    keys, values = torch.cat(list(memory), 1)[None].chunk(2, 1)
    mask = causal_lower_right(len(queries), keys.shape[2]) if len(queries) > 1 else None
    mixed = functional.scaled_dot_product_attention(
        queries.transpose(0, 1)[None], keys, values, mask, enable_gqa=True
    )
    out.copy_(mixed[0].transpose(0, 1))


def _in_tiles(queries: Tensor, memory: Sequence[Tensor], out: Tensor) -> None:
    """torch's fused CPU kernel multiplies through MKL, and skips nothing after a cached prefix.

    Here the query heads that share a key head are rows of one product, and a tile reads only the
    keys up to its own end.
    """
    count, heads, size = queries.shape
    key_heads, length = len(memory[0]) // 2, sum(part.shape[1] for part in memory)
    group, past = heads // key_heads, length - count
    padding = queries.new_zeros(2 * key_heads, -length % _KEY_MULTIPLE, size)
    joined = torch.cat([*memory, padding], 1).unbind()
    rows = queries.new_zeros(key_heads, count + -count % _TOKEN_MULTIPLE, group, size)
    by_key_head = queries.view(count, key_heads, group, size).transpose(0, 1)
    torch.mul(by_key_head, math.log2(math.e) / math.sqrt(size), out=rows[:, :count])
    for head in range(key_heads):
        keys, values = joined[head], joined[key_heads + head]
        for start in range(0, count, _TILE):
            tile, first = rows[head, start : start + _TILE], past + start
            seen = min(first + _TILE, length)
            seen += -seen % _KEY_MULTIPLE
            scores = onednn_linear(tile, keys[:seen])
            scores[..., first:].add_(_future(queries.dtype)[: len(tile), :, : seen - first])
            # A softmax in place, with its division left until there is less to divide.
            weights = scores.sub_(scores.amax(-1, keepdim=True)).exp2_()
            mixed = onednn_linear(weights, values[:seen].T)
            torch.div(mixed, weights.sum(-1, keepdim=True), out=tile)
    out.view(count, key_heads, group, size).copy_(rows[:, :count].transpose(0, 1))


@cache
def _future(dtype: torch.dtype) -> Tensor:
    """Added to a tile's scores from its own first token on, this hides each token's future."""
    return torch.full((_TILE, _TILE + _KEY_MULTIPLE), -math.inf, dtype=dtype).triu(1)[:, None]
