"""A small Llama, and what it is trained to get right."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from tallgrass.protocol.info import LIMITS
from tallgrass_server.distil.device import has_bfloat16
from tallgrass_server.distil.forward import HEAD_SIZE, NO_SCORE, Layer, forward
from tallgrass_server.distil.initial_weights import set_initial_weights
from tallgrass_server.distil.numbers import NumberEmbeddings
from tallgrass_server.distil.prompts import Rows
from tallgrass_server.distil.vocabulary import vocabulary_in
from tallgrass_server.engines.onnx.export import export

# Layers and heads.
_SMALL, _LARGE = (4, 4), (6, 6)


class Student(torch.nn.Module):
    """The model that is trained: a Llama, with smooth embeddings for numbers, and its loss."""

    def __init__(self, llama: Any, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.llama = llama
        self.numbers = NumberEmbeddings(vocabulary, llama.config.hidden_size)

    @classmethod
    def new(cls, vocabulary: Sequence[str], is_large: bool) -> "Student":
        layers, heads = _LARGE if is_large else _SMALL
        shape: dict[str, Any] = {
            "vocab_size": len(vocabulary),
            "hidden_size": heads * HEAD_SIZE,
            "intermediate_size": 2 * heads * HEAD_SIZE,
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
        made = cls(transformers.LlamaForCausalLM(transformers.LlamaConfig(**shape)), vocabulary)
        set_initial_weights(made.llama.model, made.numbers)
        return made

    @classmethod
    def load(cls, folder: Path) -> "Student":
        transformers.logging.disable_progress_bar()
        llama = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
        return cls(llama, vocabulary_in(folder))

    @property
    def table(self) -> torch.Tensor:
        """Each token's own part of its embedding."""
        weight: torch.Tensor = self.llama.model.embed_tokens.weight
        return weight

    @torch.no_grad()
    def logits(self, groups: Sequence[Rows]) -> list[torch.Tensor]:
        """For each group, the logits of each row's options, as the engine reads them."""
        layers = self._layers(torch.float32)
        return [
            _naming(rows, names, forward(self.llama.model, layers, tokens, rows)[0])[:, 0]
            for rows, tokens, names in self._embedded(groups)
        ]

    def loss(self, groups: Sequence[Rows]) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean loss of the groups' rows, and each row's share of misplaced probability."""
        layers = self._layers(torch.bfloat16 if has_bfloat16(self.table.device) else torch.float32)
        losses, errors = zip(
            *(self._loss(layers, *group) for group in self._embedded(groups)), strict=True
        )
        misplaced = torch.cat(errors)
        return torch.stack(losses).sum() / len(misplaced), misplaced

    def save(self, folder: Path, temperature: float) -> None:
        """Write the model, with the temperature in its weights so that any server is calibrated."""
        with torch.no_grad():
            self.llama.model.norm.weight /= temperature
            self.table.copy_(self.numbers.added_to(self.table))
        transformers.logging.disable_progress_bar()
        self.llama.half().cpu().save_pretrained(folder)
        # safetensors writes for the owner alone, and a server may run as another user.
        shutil.copymode(folder / "config.json", folder / "model.safetensors")
        export(folder)

    def _layers(self, dtype: torch.dtype) -> list[Layer]:
        return [Layer.of(layer, dtype) for layer in self.llama.model.layers]

    def _embedded(self, groups: Sequence[Rows]) -> list[tuple[Rows, torch.Tensor, torch.Tensor]]:
        """Each group with the embeddings of its tokens and identifiers.

        They are looked up at once, since each look-up has a gradient of the whole table's size.
        """
        ids = [one for rows in groups for one in (rows.tokens, rows.identifiers)]
        table = self.numbers.added_to(self.table)
        found = table.index_select(0, torch.cat([one.flatten() for one in ids]))
        parts = torch.split(found, [one.numel() for one in ids])
        shaped = [part.view(*one.shape, -1) for part, one in zip(parts, ids, strict=True)]
        return list(zip(groups, shaped[::2], shaped[1::2], strict=True))

    def _loss(
        self, layers: Sequence[Layer], rows: Rows, tokens: torch.Tensor, names: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """One group's summed loss, and its rows' errors.

        The answer alone teaches slowly, since the model must both rate the options and find the
        best one's identifier. So each option's last token has to hold its identifier, and two heads
        of the last layer have to look at those tokens as the teacher rates the options.
        """
        answer, ends, scores = forward(self.llama.model, layers, tokens, rows)
        # The second is the softer, and so tells the unlikely options apart.
        looks = ((scores[:, head] * (1 + head)).log_softmax(-1) for head in (0, 1))
        look_loss = -sum((look.gather(1, rows.ends) * rows.probabilities).sum() for look in looks)
        own = _naming(rows, names, ends / 2).log_softmax(-1).diagonal(dim1=1, dim2=2)
        own_loss = -((own * rows.is_option).sum(-1) / rows.is_option.sum(-1)).sum()
        named = _naming(rows, names, answer)[:, 0]
        misplaced = (named.detach().softmax(-1) - rows.probabilities).abs().sum(-1) / 2
        return surprise(named, rows) + look_loss / 2 + 0.3 * own_loss, misplaced


def surprise(logits: torch.Tensor, rows: Rows) -> torch.Tensor:
    """The cross-entropy with the teacher, summed over the rows."""
    return -(rows.probabilities * logits.log_softmax(-1)).sum()


def _naming(rows: Rows, names: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
    """By row and position, the logit of each option's identifier."""
    return (hidden @ names.mT).masked_fill(~rows.is_option[:, None], NO_SCORE)
