"""A tokenizer made for the data, with the chat template that goes with it."""

import json
import random
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

from tallgrass.protocol.content import compact
from tallgrass_server.distil.examples import Example, choice_in
from tallgrass_server.distil.normalizer import SYMBOLS, Rule, make_normalizer
from tallgrass_server.distil.unread import Wording
from tallgrass_server.models.folder import chat_template
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.pieces import question_pieces

# The most tokens that are learnt, beside the numbers; and how many questions of a kind are read.
_MOST_TOKENS, _SAMPLE = 5_000, 8_000
# Numbers are read three digits at a time. The first 256 make up the identifiers.
_NUMBERS, _LEAST_NUMBERS = 1_000, 256
_ANSWER = "<|answer|>"
_TEMPLATE = (
    "{% for message in messages %}{{ message.content }}{% endfor %}"
    f"{{% if add_generation_prompt %}}{_ANSWER}{{% endif %}}"
)
_NUMBER = "[0-9]{1,3}"
# The words after a name that narrow it down.
_NARROWING = r"(?: (?!is )\p{L}[\p{L}']*| #[0-9]+){0,5}"
# No token runs over two of these. A name is then the same token wherever it stands, so that a model
# finds it in an option by likeness alone.
_PHRASES = (
    _NUMBER,
    # A name in capitals.
    rf"\p{{Lu}}{{2}}[\p{{L}}']*{_NARROWING}",
    # A name of several words, each with a capital.
    r"\p{Lu}\p{Ll}[\p{L}']*(?:(?: (?=\p{Lu}\p{Ll})|-)[\p{L}']+){1,3}",
    r"\p{L}[\p{L}']*(?: \p{Ll}[\p{L}']*| #[0-9]+){0,8}",
    r"\+|-(?=[0-9])",
)
# All else that can carry a fact, as on a board: any sign but JSON's own, a list's end, and blanks.
_SYMBOLS = r'[^\s"{}\[:,\\]|""|(?<=[" ]) | (?=[" ])'
_BYTEWISE = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)


def write_tokenizer(
    examples: Sequence[Example], folder: Path, rules: Sequence[Rule], wording: Wording
) -> None:
    """Make a tokenizer that follows these rules. It falls back on bytes to spell any word."""
    normalizer = make_normalizer(rules)
    read = [
        *(re.escape(text) + _NUMBER for text in sorted(wording.quantities)),
        *(f"{re.escape(word)} [0-9]+{_NARROWING}" for word in sorted(wording.numbered)),
        *_PHRASES,
        *([] if SYMBOLS in rules else [_SYMBOLS]),
    ]
    splitter = pre_tokenizers.Split(Regex("|".join(read)), "removed", invert=True)
    phrases = Counter[str]()
    for text, count in Counter(_texts(_sample(examples), wording.quoted)).items():
        for phrase, _ in splitter.pre_tokenize_str(normalizer.normalize_str(text)):
            phrases[phrase] += count
    spelt = (_BYTEWISE.pre_tokenize_str(t)[0][0] for t in _tokens(phrases, wording.quantities))
    tokens = dict.fromkeys(chain(sorted(_BYTEWISE.alphabet()), spelt))
    # With equal scores, a phrase is cut into the fewest tokens.
    tokenizer = Tokenizer(models.Unigram([(token, -1.0) for token in tokens], 0))
    tokenizer.normalizer, tokenizer.decoder = normalizer, decoders.ByteLevel()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([splitter, _BYTEWISE])
    # The system text is the same in every prompt, so it gets a single token.
    tokenizer.add_special_tokens([OWN_INSTRUCTION, _ANSWER])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": _TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")


def vocabulary_in(folder: Path) -> list[str]:
    """Each token's text, by id."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return [tokenizer.decode([token], False) for token in range(tokenizer.get_vocab_size())]


def is_distilled(folder: Path) -> bool:
    return chat_template(folder) == _TEMPLATE


def copy_tokenizer(source: Path, folder: Path) -> None:
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(source / name, folder / name)


def _tokens(phrases: Counter[str], quantities: Collection[str]) -> Iterator[str]:
    """Every number that is likely to be met, and then the commonest phrases and their words."""
    numbers = {text: Counter[int]() for text in ("", *sorted(quantities))}
    words = Counter[str]()
    for phrase, count in phrases.items():
        if (text := phrase.rstrip("0123456789")) in numbers and text != phrase:
            numbers[text][int(phrase[len(text) :])] += count
        else:
            words[phrase] += count
            words.update(_words_in(phrase, count))
    for text, met in numbers.items():
        values = sorted(met.elements()) or [0]
        # A quarter more than nearly all, since a student meets other states than its teacher.
        most = max(int(1.25 * values[len(values) * 199 // 200]) + 2, 0 if text else _LEAST_NUMBERS)
        yield from (f"{text}{number}" for number in range(min(most, _NUMBERS)))
    ranked = sorted((word for word in words if words[word] > 2), key=lambda w: (-words[w], w))
    yield from ranked[:_MOST_TOKENS]


def _words_in(phrase: str, count: int) -> dict[str, int]:
    """Counts for the words from which phrases that were not met can be put together.

    >>> _words_in("Talk to", 9), _words_in("rope", 9)
    ({'Talk': 1, ' to': 1}, {' rope': 9})
    """
    first, *others = phrase.split() or [phrase]
    if others:
        return {first: 1} | {f" {word}": 1 for word in others}
    return {f" {first}": count} if first.islower() else {}


def _sample(examples: Sequence[Example]) -> Iterator[Example]:
    kinds: dict[str, list[Example]] = {}
    for example in examples:
        kinds.setdefault(example.kind, []).append(example)
    for alike in kinds.values():
        yield from random.Random(0).sample(alike, min(len(alike), _SAMPLE))


def _texts(examples: Iterator[Example], quoted: Collection[str]) -> Iterator[str]:
    for example in examples:
        state, question = json.loads(example.state), choice_in(example.question)
        yield from ('{"state":', compact(_word_by_word(state, quoted)), ',"question":')
        yield from question_pieces(question, "A" * question.size)


def _word_by_word(part: Any, quoted: Collection[str], is_quoted: bool = False) -> Any:
    if isinstance(part, dict):
        return {k: _word_by_word(v, quoted, is_quoted or k in quoted) for k, v in part.items()}
    if isinstance(part, list):
        return [_word_by_word(item, quoted, is_quoted) for item in part]
    return ",".join(part.split()) if is_quoted and isinstance(part, str) else part
