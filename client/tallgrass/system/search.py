"""Text in the form in which a search compares it."""

import re
from unicodedata import normalize

# Accents, and characters with no width. The marks that make other scripts' letters are kept.
_IGNORED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]")
# Those that Unicode does not take apart, and the quotes and dashes that a phone types.
_PLAIN = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i"}
_PLAIN |= dict.fromkeys("\u2018\u2019\u02bc", "'") | dict.fromkeys("“”„", '"')
_PLAIN |= dict.fromkeys("\u2010\u2013\u2014\u2212", "-")
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}]")


def folded(text: str) -> str:
    """The text without case, accents or differences of Unicode form.

    >>> folded("POKéMON Œuf Straße ㎖…")
    'pokemon oeuf strasse ml...'
    """
    bare = _IGNORED.sub("", normalize("NFKD", text).casefold())
    return normalize("NFC", _NOT_PLAIN.sub(lambda found: _PLAIN[found[0]], bare))
