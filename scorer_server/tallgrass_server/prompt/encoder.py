"""Text to token ids. One state is mostly the words of those before it, so words are remembered."""

from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import filterfalse
from operator import iadd

from tokenizers import Tokenizer

from tallgrass_server.prompt.word_ends import words

# In bytes: of all that is remembered, and of what Python spends on a word beside its content.
_CAPACITY, _UPKEEP = 8_000_000, 120
# In characters. A text this long is as a rule over the limit, and should not empty the memory.
_LONGEST = 100_000
# A word costs this many times as much alone as within a text. So a text of many new words is
# tokenized whole, and only a few of them are remembered each time.
_COST_ALONE, _FEW_WORDS = 3, 8
# A long text is first counted in chunks of this many characters. Each cut may add some tokens.
_CHUNK, _TOKENS_OF_A_CUT = 16_384, 32
# How many samples an estimate takes, and their characters.
_SAMPLES, _SAMPLE = 8, 48


class Encoder:
    """A tokenizer with a cache of words, or else of whole pieces. Threads can share one."""

    def __init__(self, tokenizer: Tokenizer, *, by_words: bool, capacity: int = _CAPACITY) -> None:
        self._tokenizer, self._by_words, self._capacity = tokenizer, by_words, capacity
        # By salt and word. As bytes, which are small, quick to join, and of no concern to the
        # garbage collector.
        self._known: dict[str, dict[str, bytes]] = {}
        self._size = 0

    def encode(self, pieces: Sequence[str], cache_salt: str = "") -> "array[int]":
        """The tokens that each piece has on its own, joined.

        Each salt has its own memory, or the time taken would tell of words that others have sent.
        """
        if sum(map(len, pieces)) > _LONGEST:
            return self._encode_whole(pieces)
        wanted = reduce(iadd, map(words, pieces), []) if self._by_words else pieces
        known = self._known.setdefault(cache_salt, {})
        with suppress(KeyError):
            return array("I", b"".join(map(known.__getitem__, wanted)))
        new = list(dict.fromkeys(filterfalse(known.__contains__, wanted)))
        if self._by_words and len(new) > _FEW_WORDS + len(wanted) // _COST_ALONE:
            self._remember(new[:_FEW_WORDS], known)
            return self._encode_whole(pieces)
        self._remember(new, known)
        return array("I", b"".join(map(known.__getitem__, wanted)))

    def estimate(self, pieces: Sequence[str]) -> float:
        """Roughly how many tokens a text has, from samples spread over it."""
        text = "".join(pieces)
        stride = max(_SAMPLE, len(text) // _SAMPLES)
        samples = [text[start : start + _SAMPLE] for start in range(0, len(text), stride)]
        return len(text) * sum(map(len, self._tokenize(samples))) / sum(map(len, samples))

    def is_far_over(self, pieces: Sequence[str], most: int) -> bool:
        """Whether a long text surely has over `most` tokens. It reads only as far as it must."""
        if sum(map(len, pieces)) <= 2 * _CHUNK:
            return False
        text, count = "".join(pieces), 0
        for start in range(0, len(text), _CHUNK):
            [tokens] = self._tokenize([text[start : start + _CHUNK]])
            if (count := count + len(tokens) - _TOKENS_OF_A_CUT) > most:
                return True
        return False

    def _encode_whole(self, pieces: Sequence[str]) -> "array[int]":
        tokens = array("I")
        for ids in self._tokenize(list(pieces)):
            tokens.fromlist(ids)
        return tokens

    def _remember(self, new: list[str], known: dict[str, bytes]) -> None:
        found = [array("I", ids).tobytes() for ids in self._tokenize(new)]
        known.update(zip(new, found, strict=True))
        self._size += sum(map(len, new)) + sum(map(len, found)) + _UPKEEP * len(new)
        if self._size > self._capacity:
            # A new dictionary, since other threads may be reading this one.
            self._known, self._size = {}, 0

    def _tokenize(self, texts: list[str]) -> Iterable[list[int]]:
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return (encoding.ids for encoding in encodings)
