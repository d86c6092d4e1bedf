"""Text to token ids. One state is mostly the words of those before it, so words are remembered."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain

from tokenizers import Tokenizer

from tallgrass_server.prompt.word_ends import words

# In bytes: of all that is remembered, and of what Python spends on a word beside its content.
_CAPACITY, _UPKEEP = 8_000_000, 120
# In characters. A text this long is as a rule over the limit, and should not empty the memory.
_LONGEST = 100_000


class Encoder:
    """Threads can share one."""

    def __init__(self, tokenizer: Tokenizer, *, by_words: bool, capacity: int = _CAPACITY) -> None:
        self._tokenizer, self._by_words, self._capacity = tokenizer, by_words, capacity
        # As bytes, which are small, quick to join, and of no concern to the garbage collector.
        self._known: dict[str, bytes] = {}
        self._size = 0

    def encode(self, pieces: Sequence[str]) -> list[int]:
        """The tokens that each piece has on its own, joined."""
        if not self._by_words or sum(map(len, pieces)) > _LONGEST:
            return list(chain.from_iterable(self._tokenize(list(pieces))))
        wanted, known = list(chain.from_iterable(map(words, pieces))), self._known
        if new := list(set(wanted).difference(known)):
            found = [array("I", ids).tobytes() for ids in self._tokenize(new)]
            known.update(zip(new, found, strict=True))
            self._size += sum(map(len, new)) + sum(map(len, found)) + _UPKEEP * len(new)
            if self._size > self._capacity:
                # A new dictionary, since other threads may be reading this one.
                self._known, self._size = {}, 0
        return array("I", b"".join(map(known.__getitem__, wanted))).tolist()

    def _tokenize(self, texts: list[str]) -> Iterable[list[int]]:
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return (encoding.ids for encoding in encodings)
