"""First weights that already do what a model from noise spends most of a short training on."""

import math
from typing import Any

import torch

from tallgrass_server.distil.numbers import NumberEmbeddings

_EMBEDDING_SIZE = 0.5


@torch.no_grad()
def set_initial_weights(body: Any, numbers: NumberEmbeddings) -> None:
    numbers.initialize(body.embed_tokens.weight.normal_(0, _EMBEDDING_SIZE), _EMBEDDING_SIZE)
    body.norm.weight.fill_(0.1 / _EMBEDDING_SIZE)
    speeds = body.rotary_emb.inv_freq
    for attention in (layer.self_attn for layer in body.layers[:-1]):
        _look_back(attention, 0, speeds, (speeds > 0.02) * 1.5)
        _look_back(attention, 1, speeds, ((speeds > 0.004) & (speeds < 0.2)) * 1.5)
        for head in (2, 3):
            _look_for_the_like(attention, head, speeds < 0.004)


def _look_back(attention: Any, head: int, speeds: torch.Tensor, strengths: torch.Tensor) -> None:
    """Aim a head at the token before. Its scores fade as pairs of these speeds turn apart."""
    own = slice(head * attention.head_dim, (head + 1) * attention.head_dim)
    lengths = (strengths / attention.scaling).sqrt().repeat(2)
    attention.q_proj.bias[own] = lengths * torch.cat([speeds.cos(), -speeds.sin()])
    attention.k_proj.bias[own] = lengths * torch.cat([torch.ones_like(speeds), 0 * speeds])


def _look_for_the_like(attention: Any, head: int, are_slow: torch.Tensor) -> None:
    """Aim a head at equal tokens: queries equal keys in the pairs that hardly turn."""
    rows = head * attention.head_dim + are_slow.repeat(2).nonzero()[:, 0]
    width = attention.q_proj.in_features
    size = math.sqrt(6 / attention.scaling / len(rows))
    same = torch.nn.init.orthogonal_(torch.empty(len(rows), width), size)
    attention.q_proj.weight[rows] = attention.k_proj.weight[rows] = same
