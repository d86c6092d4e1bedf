"""What a student's tokenizer leaves out of a prompt.

A model this small cannot use prose, and the time that it takes to learn grows with each token. A
pattern that no longer fits a game's wording only makes its prompts longer.
"""

from pathlib import Path

from tokenizers import Regex, Tokenizer, normalizers

OPTION_END = "¶"

_STRING = r'"(?:[^"\\]|\\.)*+"'
_NESTED = rf'(?<nested>[\[{{](?:{_STRING}|[^"\[\]{{}}]|\g<nested>)*+[\]}}])'
_FIELDS = (
    # Of Gold.
    "you are playing|chapter|goal|note|lost battles|time|badges|Pokégear cards|bag|money",
    "tile",
    # Of Showdown, whose options already say what these come to.
    "your team|their bench|last turns|turn|your plan",
)
_UNREAD = (
    rf'"(?:{"|".join(_FIELDS)})":(?:{_STRING}|{_NESTED}|[0-9]+)',
    # Showdown's profiles. Gold's fields of these names are strings.
    rf'"battle":"Pokémon Showdown[^"]*"|"(?:yours|opponent)":{_NESTED}',
    # Of the past, all but the last deed, and what was said unless a question follows from it.
    rf'(?<="recent":\[)(?:{_NESTED},)+',
    rf',"text":(?:{_STRING}|{_NESTED})(?=\}}\](?!,"screen"))',
    # Of a party's member, all but its name, its level and, if it fights, the names of its attacks.
    r', [a-z/]+, [0-9]+ HP(?:, attack[^";]*|[^"]*)',
    r'; [^";(]*\(no direct damage[^)]*\)|\([^"()]* PP\)',
    r"\bdone (?:once|[0-9]+ times)",
    # Of a range of damage, its upper end and the move that deals it.
    r"(?<=[0-9])-[0-9]+(?=%)",
    r"(?<=%) (?:from|with) \p{Lu}[^,;\\]*?(?= on entry|[,;\\])",
)
# What the compiler puts around a question and each of its options.
_FRAME = (
    r'\A\{"(?:type":"choice","instructions|identifier)":',
    r'"meaning":"(?:\{\\"description\\":)?|\\"name\\":',
)


def skimmer(*, reads_all: bool) -> normalizers.Normalizer:
    unread = _FRAME if reads_all else (*_UNREAD, *_FRAME)
    steps = [normalizers.Replace(Regex(pattern), ",") for pattern in unread]
    return normalizers.Sequence([normalizers.Replace(Regex(r'"\}\z'), f'"{OPTION_END}'), *steps])


def skimmer_of(folder: Path) -> normalizers.Normalizer:
    found: normalizers.Normalizer = Tokenizer.from_file(str(folder / "tokenizer.json")).normalizer
    return found
