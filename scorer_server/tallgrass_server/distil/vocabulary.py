"""A tokenizer made for the data, with the chat template that goes with it."""

import json
import random
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from tallgrass._content import compact
from tallgrass_server.distil.examples import Example, choice_in
from tallgrass_server.distil.skim import OPTION_END, skimmer
from tallgrass_server.models.folder import chat_template
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.identifiers import PREFERENCE
from tallgrass_server.prompt.pieces import question_pieces

_SIZE, _SAMPLE = 6_144, 20_000
_ANSWER = "<|answer|>"
_TEMPLATE = (
    "{% for message in messages %}{{ message.content }}{% endfor %}"
    f"{{% if add_generation_prompt %}}{_ANSWER}{{% endif %}}"
)
# Only these are read, and no token runs over two. A place is then the same token wherever it
# stands, so that a model finds the exit to it by likeness alone.
_PARTS = (
    r"[0-9]{1,3}",
    # A name in capitals, and the words that narrow it down.
    r"(?:ROUTE [0-9]+|\p{Lu}{2}[\p{L}']*)(?: (?!is )\p{L}[\p{L}']*| #[0-9]+){0,5}",
    r"\p{L}[\p{L}']*(?: \p{Ll}[\p{L}']*| #[0-9]+){0,5}",
    rf"[+{OPTION_END}]|-(?=[0-9])",
)
# These fields quote the game. The vocabulary gets their words one by one, and so no sentence.
_QUOTED = ("screen", "text")


def write_tokenizer(examples: Sequence[Example], folder: Path, *, reads_all: bool) -> None:
    """It falls back on bytes, so it can spell any word."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = skimmer(reads_all=reads_all)
    bytewise = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    parts = pre_tokenizers.Split(Regex("|".join(_PARTS)), "removed", invert=True)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([parts, bytewise])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=_SIZE - 2,
        min_frequency=3,
        initial_alphabet=bytewise.alphabet(),
        show_progress=False,
    )
    sample = random.Random(0).sample(examples, min(len(examples), _SAMPLE))
    tokenizer.train_from_iterator(_texts(sample), trainer)
    # The system text is the same in every prompt, so it gets a single token.
    tokenizer.add_special_tokens([OWN_INSTRUCTION, _ANSWER])
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": _TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")


def vocabulary_in(folder: Path) -> dict[str, int]:
    return dict(Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab())


def is_students(folder: Path) -> bool:
    return chat_template(folder) == _TEMPLATE


def copy_tokenizer(source: Path, folder: Path) -> None:
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(source / name, folder / name)


def _texts(examples: Sequence[Example]) -> Iterator[str]:
    for example in examples:
        state, question = json.loads(example.state), choice_in(example.question)
        yield from ('{"state":', compact(_word_by_word(state)), ',"question":')
        yield from question_pieces(question, PREFERENCE)
    # So often that each becomes a token, which makes up the 255 identifiers.
    for _ in range(100):
        yield " ".join(map(str, range(256)))


def _word_by_word(part: Any) -> Any:
    if isinstance(part, dict):
        return {k: str(v).split() if k in _QUOTED else _word_by_word(v) for k, v in part.items()}
    return list(map(_word_by_word, part)) if isinstance(part, list) else part
