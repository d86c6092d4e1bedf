"""A tokenizer made for the data, with the chat template that goes with it."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from tallgrass_server.distil.examples import Example
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.identifiers import PREFERENCE
from tallgrass_server.prompt.pieces import question_pieces

_SIZE, _SAMPLE = 4_096, 20_000
ANSWER = "<|answer|>"
_TEMPLATE = (
    "{% for message in messages %}{{ message.content }}{% endfor %}"
    f"{{% if add_generation_prompt %}}{ANSWER}{{% endif %}}"
)
# No token runs over two of these. One with a capital holds a single word, so none is a sentence.
_PARTS = (
    # What the compiler puts around each option.
    r'\{"identifier":"',
    r'","meaning":"(?:\{\\"description\\": \\")?',
    r'%?\\", \\"name\\": \\"',
    r"[0-9]{1,3}",
    r"[^\p{L}0-9]*\p{Ll}+(?: \p{Ll}+){0,2}(?!\p{L})(?: (?=[0-9]))?",
    r" ?\p{L}+(?: (?=[0-9]))?",
    r"[^\p{L}0-9]+?(?= ?\p{L}|[0-9]|\z)",
)


def write_tokenizer(examples: Sequence[Example], folder: Path) -> None:
    """It falls back on bytes, so it can spell any text."""
    tokenizer = Tokenizer(models.BPE())
    bytewise = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    parts = pre_tokenizers.Split(Regex("|".join(_PARTS)), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([parts, bytewise])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=_SIZE - 2,
        min_frequency=5,
        initial_alphabet=bytewise.alphabet(),
        show_progress=False,
    )
    sample = random.Random(0).sample(examples, min(len(examples), _SAMPLE))
    tokenizer.train_from_iterator(_texts(sample), trainer)
    # The system text is the same in every prompt, so it gets a single token.
    tokenizer.add_special_tokens([OWN_INSTRUCTION, ANSWER])
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": _TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")


def _texts(examples: Sequence[Example]) -> Iterator[str]:
    for example in examples:
        yield from ('{"state":', example.state, ',"question":')
        yield from question_pieces(example.asked()[1], PREFERENCE)
    # So often that each becomes a token, which makes up the 255 identifiers.
    for _ in range(max(len(examples) // 10, 10)):
        yield " ".join(map(str, range(256)))
