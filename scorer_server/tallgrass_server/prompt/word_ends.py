"""Whether a tokenizer gives the same tokens for a text as for its words, one by one.

A word ends with an ASCII letter or digit that stands before a space or a double quote. Only
tokenizers for which it follows from their definition count; any other gets its text whole.
"""

import re
from collections.abc import Mapping
from string import ascii_letters, digits
from typing import Any

_WORD = re.compile(r'.[^ "]*+(?:(?<![A-Za-z0-9])[ "][^ "]*+)*+', re.DOTALL)
# Qwen 2 and 3, then Qwen 3.5 and later. No match of these, nor of ByteLevel's own pattern, runs
# over a word's end, looks back, or looks ahead from a letter or digit.
_SPLITS = [
    {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    for pattern in (
        rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?{letter}+|\p{{N}}"
        rf"| ?[^\s\p{{L}}{mark}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
        for letter, mark in ((r"\p{L}", ""), (r"[\p{L}\p{M}]", r"\p{M}"))
    )
]
# Gemma. Its pre-tokenizer looks for the spaces that its normalizer has replaced, and finds none.
_SPACE = "▁"
_MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE}
_ACROSS_AN_END = re.compile(f'[A-Za-z0-9][{_SPACE}"]')


def words(text: str) -> list[str]:
    """A text, cut into the words that are tokenized apart.

    >>> words('{"hp":"12 of 20, é a"}')
    ['{"hp', '":"12', ' of', ' 20, é a', '"}']
    """
    return _WORD.findall(text)


def keeps_words_apart(definition: Mapping[str, Any]) -> bool:
    """Whether a tokenizer.json, less its added tokens, never joins two words."""
    model, normalizer = definition["model"], definition.get("normalizer")
    if model.get("type") != "BPE" or model.get("dropout"):
        return False
    first = definition.get("pre_tokenizer")
    steps = first.get("pretokenizers", [first]) if first else []
    if normalizer == _MARK_SPACES:
        return all(s.get("pattern") == {"String": " "} and not s["invert"] for s in steps) and (
            _no_token_joins_words(model)
        )
    return normalizer in (None, {"type": "NFC"}) and _splits_at_word_ends(steps)


def _splits_at_word_ends(steps: list[dict[str, Any]]) -> bool:
    match steps:
        case [{"type": "Digits"}, *rest]:
            return _splits_at_word_ends(rest)
        case [{"type": "ByteLevel", "add_prefix_space": False} as step]:
            return bool(step.get("use_regex", True))
        case [split, {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}]:
            return split in _SPLITS
    return False


def _no_token_joins_words(model: Mapping[str, Any]) -> bool:
    """Whether no token spans two words. Then no merge can, and each word merges as if alone."""
    by_place = ("continuing_subword_prefix", "end_of_word_suffix", "ignore_merges")
    return (
        not any(map(model.get, by_place))
        and all(character in model["vocab"] for character in f'{ascii_letters}{digits}{_SPACE}"')
        and not any(map(_ACROSS_AN_END.search, model["vocab"]))
    )
