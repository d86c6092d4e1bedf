"""A small Llama, and what it is trained to get right."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import transformers

from tallgrass._info import LIMITS
from tallgrass_server.distil.prompts import Rows

_WIDTH, _LAYERS, _HEADS = 128, 3, 4
# Minus infinity would give NaN where its probability is 0.
_NO_OPTION = -1e9


class Student(torch.nn.Module):
    def __init__(self, vocabulary: Mapping[str, int]) -> None:
        super().__init__()
        shape: dict[str, Any] = {
            "vocab_size": len(vocabulary),
            "hidden_size": _WIDTH,
            "intermediate_size": 2 * _WIDTH,
            "num_hidden_layers": _LAYERS,
            "num_attention_heads": _HEADS,
            "max_position_embeddings": LIMITS.max_prompt_tokens,
            "tie_word_embeddings": True,
            "bos_token_id": None,
            "eos_token_id": None,
        }
        llama: Any = transformers.LlamaForCausalLM(transformers.LlamaConfig(**shape))
        self.llama = llama
        # Only for training. It is not saved.
        self.worth = torch.nn.Linear(_WIDTH, 1, bias=False)
        _put_numbers_in_order(llama.get_input_embeddings().weight, vocabulary)

    def logits(self, rows: Rows) -> torch.Tensor:
        """Of each row's options, as the engine reads them."""
        return self._naming(rows, self._hidden(rows, rows.last))[:, 0]

    def loss(self, rows: Rows) -> torch.Tensor:
        """Summed over the rows.

        The answer alone teaches slowly, since the model must both rate the options and find the
        best one's identifier. So each option's last token has to tell its worth and its identifier.
        """
        hidden = self._hidden(rows, torch.cat([rows.last, rows.ends], dim=1))
        naming = self._naming(rows, hidden)
        worths = self.worth(hidden[:, 1:])[..., 0].masked_fill(~rows.is_option, _NO_OPTION)
        own = naming[:, 1:].log_softmax(-1).diagonal(dim1=1, dim2=2) * rows.is_option
        own_loss = -(own.sum(-1) / rows.is_option.sum(-1)).sum()
        return surprise(naming[:, 0], rows) + surprise(worths, rows) + 0.3 * own_loss

    def save(self, folder: Path, temperature: float) -> None:
        """The temperature goes into the weights, so that any server gives calibrated answers."""
        with torch.no_grad():
            self.llama.model.norm.weight /= temperature
        transformers.logging.disable_progress_bar()
        self.llama.save_pretrained(folder)

    def _hidden(self, rows: Rows, positions: torch.Tensor) -> torch.Tensor:
        # Half precision is several times faster where the CPU has it, and slower where not.
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        with torch.autocast("cpu", enabled=is_native and torch.is_grad_enabled()):
            hidden: torch.Tensor = self.llama.model(rows.tokens, use_cache=False).last_hidden_state
        return hidden.take_along_dim(positions[..., None], dim=1).float()

    def _naming(self, rows: Rows, hidden: torch.Tensor) -> torch.Tensor:
        """By row and position, the logit of each option's identifier."""
        head: torch.Tensor = self.llama.get_input_embeddings()(rows.identifiers)
        return (hidden @ head.mT).masked_fill(~rows.is_option[:, None], _NO_OPTION)


def surprise(logits: torch.Tensor, rows: Rows) -> torch.Tensor:
    """The cross-entropy with the teacher, summed over the rows."""
    return -(rows.probabilities * logits.log_softmax(-1)).sum()


@torch.no_grad()
def _put_numbers_in_order(embeddings: torch.Tensor, vocabulary: Mapping[str, int]) -> None:
    """Near numbers start out alike, so that a rare one need not be learnt by itself."""
    numbers = sorted((int(t), at) for t, at in vocabulary.items() if t.isascii() and t.isdecimal())
    values, places = torch.tensor(numbers).T
    waves = torch.log1p(values)[:, None] * 1.5 * torch.randn(_WIDTH)
    smooth = math.sqrt(2) * torch.cos(waves + 2 * math.pi * torch.rand(_WIDTH))
    embeddings[places] = 0.3 * embeddings[places] + embeddings.std() * smooth
