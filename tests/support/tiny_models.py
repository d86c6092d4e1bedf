"""Real model folders with random weights, small enough to build for each test run.

`python -m tests.support.tiny_models DIR` writes one, to try a server with.
"""

import json
import sys
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from tallgrass_server.prompt.identifiers import PREFERENCE

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]

VOCABULARY = 640
WINDOW = 16


def write_tokenizer(folder, template=TEMPLATE, *, letters=True, **config):
    """One token for each byte and, with `letters`, one for each two-byte identifier."""
    bytewise = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    pairs = [bytewise.pre_tokenize_str(t)[0][0] for t in PREFERENCE if len(t) == 1 and letters]
    # The last merge would join two pieces of a prompt, if they were tokenized together.
    merges = [tuple(pair) for pair in pairs if len(pair) == 2] + [("}", ",")]
    tokens = sorted(bytewise.alphabet()) + ["".join(merge) for merge in merges]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    tokenizer.pre_tokenizer, tokenizer.decoder = bytewise, decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer.add_tokens(["<think>"])
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": template, **config}))
    return folder


def write_model(folder, architecture, seed=0, *, wide=False):
    """`wide` heads are the narrowest that vLLM's kernels take."""
    head, linear_head = (32, 64) if wide else (16, 8)
    shape = {
        "vocab_size": VOCABULARY,
        "hidden_size": 2 * head,
        "intermediate_size": 64,
        "num_hidden_layers": 4,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": head,
        "max_position_embeddings": 32_768,
        # Large enough that a wrong or missing token far back moves the logits.
        "initializer_range": 0.2,
    }
    if architecture == "llama":
        config = transformers.LlamaConfig(**shape | {"num_hidden_layers": 2})
    elif architecture == "qwen-hybrid":
        config = transformers.Qwen3_5TextConfig(
            **shape,
            layer_types=["linear_attention"] * 3 + ["full_attention"],
            linear_key_head_dim=linear_head,
            linear_value_head_dim=linear_head,
            linear_num_key_heads=2,
            linear_num_value_heads=4,
        )
    else:
        config = transformers.Gemma4TextConfig(
            **shape | {"initializer_range": 0.05},
            layer_types=["sliding_attention", "full_attention"] * 2,
            sliding_window=WINDOW,
            global_head_dim=head,
            hidden_size_per_layer_input=0,
            final_logit_softcapping=1.0,
        )
    torch.manual_seed(seed)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for name, weight in model.named_parameters():
        if name.endswith("A_log"):
            # At its usual start a recurrent layer forgets within a few tokens, hiding any fault.
            weight.data.fill_(-4)
    model.save_pretrained(folder)
    return write_tokenizer(folder)


class PlainModel:
    """The reference: one transformers forward pass over the whole prompt, with no cache."""

    def __init__(self, folder):
        self._model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    def logits(self, prompt):
        with torch.inference_mode():
            output = self._model(torch.tensor([prompt.token_ids]), use_cache=False)
        return output.logits[0, -1, list(prompt.candidate_ids)].tolist()

    def probabilities(self, prompt, temperature=1.0):
        return (torch.tensor(self.logits(prompt)) / temperature).softmax(0).tolist()


if __name__ == "__main__":
    write_model(Path(sys.argv[1]), "llama")
