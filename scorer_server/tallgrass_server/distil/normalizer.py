"""The tokenizer's normalizer, which takes out of a prompt what a student does not read."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from tokenizers import Regex, Tokenizer
from tokenizers.normalizers import Normalizer, Replace
from tokenizers.normalizers import Sequence as Steps

from tallgrass.protocol.content import compact
from tallgrass_server.distil.patterns import bounded

_STRING = r'"(?:[^"\\]|\\.)*+"'
_VALUE = rf'(?>{_STRING}|(?<nested>[\[{{](?:{_STRING}|[^"\[\]{{}}]|\g<nested>)*+[\]}}])|[-+.\w]+)'
# Where a field starts, unless it is the compiler's own "instructions".
_FIELD_START = r'(?<=[{,])(?<!\A\{"type":"choice",)'
# What the compiler puts around a question and each of its options.
_FRAME = (
    r'\A\{"(?:type":"choice","instructions|identifier|state)":|(?:\A,"question"|"candidates"):\[?\z'
    r'|"meaning":(?:"\{\\"description\\":)?|\\"name\\":'
)


class Rule(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One thing to leave out of prompts: a field, a stretch of text, or symbols."""

    # The name of a field, at any depth.
    field: str = ""
    # Only where its value, as compact JSON, starts so.
    starts_with: str = ""
    # Only where the JSON after it matches this pattern.
    followed_by: str = ""
    # Of a list, all but the last item.
    keep_last: bool = False
    # A pattern for text anywhere in the state, the question or an option.
    text: str = ""
    # Whatever is no word or number. The pre-tokenizer sees to this one.
    symbols: bool = False


SYMBOLS = Rule(symbols=True)


def make_normalizer(rules: Sequence[Rule]) -> Normalizer:
    """The normalizer for these rules, in order, but fields first, while the JSON is whole."""
    plain = [rule for rule in rules if rule.field and rule == Rule(rule.field)]
    keys = "|".join(_key(rule) for rule in plain)
    patterns = [f"{_FIELD_START}(?:{keys}){_VALUE}"] if plain else []
    patterns += [_field_pattern(rule) for rule in rules if rule.field and rule not in plain]
    patterns += [bounded(rule.text) for rule in rules if rule.text]
    return Steps([Replace(Regex(pattern), ",") for pattern in (*patterns, _FRAME)])


def normalizer_of(folder: Path) -> Normalizer:
    found: Normalizer = Tokenizer.from_file(str(folder / "tokenizer.json")).normalizer
    return found


def is_read(normalized: str) -> bool:
    """Whether anything is left of an object with one field."""
    # The tokenizers of release 525a027 put a pilcrow at a text's end.
    return bool(normalized.strip("{,}¶"))


def _field_pattern(rule: Rule) -> str:
    if rule.keep_last:
        return rf"(?<=[{{,]{_key(rule)}\[)(?:{_VALUE},)++"
    start, rest = re.escape(rule.starts_with), bounded(rule.followed_by, may_be_empty=True)
    return f"{_FIELD_START}{_key(rule)}(?={start}){_VALUE}(?={rest})"


def _key(rule: Rule) -> str:
    return re.escape(f"{compact(rule.field)}:")
