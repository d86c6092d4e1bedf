"""A small Llama, and what it is trained to get right."""

import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn import functional

from tallgrass.protocol.info import LIMITS
from tallgrass_server.distil.device import has_bfloat16
from tallgrass_server.distil.initial_weights import set_initial_weights
from tallgrass_server.distil.prompts import Rows
from tallgrass_server.engines.onnx.export import export

# Layers and heads.
_SMALL, _LARGE, _HEAD_SIZE = (4, 4), (6, 6), 32
# Minus infinity would give NaN where its probability is 0.
_NO_OPTION = -1e9


class Student(torch.nn.Module):
    """The model that is trained: a Llama, with a faster forward pass and its loss."""

    def __init__(self, llama: Any) -> None:
        super().__init__()
        self.llama = llama

    @classmethod
    def new(cls, vocabulary: Mapping[str, int], is_large: bool) -> "Student":
        layers, heads = _LARGE if is_large else _SMALL
        shape: dict[str, Any] = {
            "vocab_size": len(vocabulary),
            "hidden_size": heads * _HEAD_SIZE,
            "intermediate_size": 2 * heads * _HEAD_SIZE,
            "num_hidden_layers": layers,
            "num_attention_heads": heads,
            "attention_bias": True,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e6},
            "max_position_embeddings": LIMITS.max_prompt_tokens,
            "initializer_range": 0.04,
            "tie_word_embeddings": True,
            "bos_token_id": None,
            "eos_token_id": None,
        }
        llama = transformers.LlamaForCausalLM(transformers.LlamaConfig(**shape))
        set_initial_weights(llama.model, vocabulary)
        return cls(llama)

    @classmethod
    def load(cls, folder: Path) -> "Student":
        transformers.logging.disable_progress_bar()
        return cls(transformers.LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32))

    def logits(self, rows: Rows) -> torch.Tensor:
        """The logits of each row's options, as the engine reads them."""
        return self._naming(rows, self._hidden(rows)[0])[:, 0]

    def loss(self, rows: Rows) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss summed over the rows, and each row's share of misplaced probability.

        The answer alone teaches slowly, since the model must both rate the options and find the
        best one's identifier. So each option's last token has to hold its identifier, and two heads
        of the last layer have to look at those tokens as the teacher rates the options.
        """
        answer, ends, scores = self._hidden(rows)
        # The second is the softer, and so tells the unlikely options apart.
        looks = ((scores[:, head] * (1 + head)).log_softmax(-1) for head in (0, 1))
        look_loss = -sum((look.gather(1, rows.ends) * rows.probabilities).sum() for look in looks)
        own = self._naming(rows, ends / 2).log_softmax(-1).diagonal(dim1=1, dim2=2) * rows.is_option
        own_loss = -(own.sum(-1) / rows.is_option.sum(-1)).sum()
        named = self._naming(rows, answer)[:, 0]
        misplaced = (named.detach().softmax(-1) - rows.probabilities).abs().sum(-1) / 2
        return surprise(named, rows) + look_loss / 2 + 0.3 * own_loss, misplaced

    def save(self, folder: Path, temperature: float) -> None:
        """Write the model, with the temperature in its weights so that any server is calibrated."""
        with torch.no_grad():
            self.llama.model.norm.weight /= temperature
        transformers.logging.disable_progress_bar()
        self.llama.half().cpu().save_pretrained(folder)
        # safetensors writes for the owner alone, and a server may run as another user.
        shutil.copymode(folder / "config.json", folder / "model.safetensors")
        export(folder)

    def _hidden(self, rows: Rows) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The last layer's output at the answer, its input at the options' ends, and its scores."""
        body = self.llama.model
        hidden = body.embed_tokens(rows.tokens)
        turns = body.rotary_emb(hidden, _positions(hidden)[None])
        is_halved = torch.is_grad_enabled() and has_bfloat16(hidden.device)
        with torch.autocast(hidden.device.type, torch.bfloat16) if is_halved else nullcontext():
            for layer in body.layers[:-1]:
                hidden = _everywhere(layer, hidden, turns)
        answer, scores = _at_the_answer(body.layers[-1], hidden, turns, rows.last)
        ends = functional.rms_norm(_at(hidden, rows.ends), hidden.shape[-1:])
        return body.norm(answer), ends, scores

    def _naming(self, rows: Rows, hidden: torch.Tensor) -> torch.Tensor:
        """By row and position, the logit of each option's identifier."""
        head: torch.Tensor = self.llama.get_input_embeddings()(rows.identifiers)
        return (hidden @ head.mT).masked_fill(~rows.is_option[:, None], _NO_OPTION)


def surprise(logits: torch.Tensor, rows: Rows) -> torch.Tensor:
    """The cross-entropy with the teacher, summed over the rows."""
    return -(rows.probabilities * logits.log_softmax(-1)).sum()


def _at(hidden: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    return hidden[torch.arange(len(hidden), device=hidden.device)[:, None], positions]


def _positions(hidden: torch.Tensor) -> torch.Tensor:
    return torch.arange(hidden.shape[1], device=hidden.device)


def _everywhere(layer: Any, hidden: torch.Tensor, turns: tuple[torch.Tensor, ...]) -> torch.Tensor:
    """A layer's output. On a CPU, attention's gradient takes far longer in bfloat16."""
    attention, normed = layer.self_attn, layer.input_layernorm(hidden)
    queries, keys = (_heads(one(normed), *turns) for one in (attention.q_proj, attention.k_proj))
    values = _heads(attention.v_proj(normed)).to(keys.dtype)
    with torch.autocast("cpu", enabled=False):
        found = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
    return _after_attention(layer, hidden, found)


def _at_the_answer(
    layer: Any, hidden: torch.Tensor, turns: tuple[torch.Tensor, ...], last: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """A layer's output and its heads' scores at one position a row, for a quarter of its work."""
    attention, normed = layer.self_attn, layer.input_layernorm(hidden)
    queries = _heads(attention.q_proj(_at(normed, last)), *(turn[0, last] for turn in turns))
    scores = queries @ _heads(attention.k_proj(normed), *turns).mT * attention.scaling
    scores = scores.masked_fill((_positions(hidden) > last)[:, None, None], _NO_OPTION)
    found = scores.softmax(-1) @ _heads(attention.v_proj(normed))
    return _after_attention(layer, _at(hidden, last), found), scores[:, :, 0]


def _heads(x: Any, *cos_and_sin: torch.Tensor) -> Any:
    x = x.unflatten(-1, (-1, _HEAD_SIZE)).transpose(1, 2)
    if not cos_and_sin:
        return x
    (cos, sin), (first, second) = cos_and_sin, x.chunk(2, -1)
    return x * cos[:, None] + torch.cat([-second, first], -1) * sin[:, None]


def _after_attention(layer: Any, hidden: torch.Tensor, found: torch.Tensor) -> torch.Tensor:
    out = hidden + layer.self_attn.o_proj(found.transpose(1, 2).flatten(2))
    whole: torch.Tensor = out + layer.mlp(layer.post_attention_layernorm(out))
    return whole
