"""A model of a prefix cache such as vLLM's, which counts tokens and computes nothing."""

from collections import OrderedDict
from collections.abc import Sequence


class BlockCache:
    """It holds whole blocks, each under all the tokens up to its end, and drops the stalest.

    >>> cache = BlockCache(block=2, capacity=6)
    >>> [cache.computed(p) for p in ("abcde", "abcdX", "abcXe", "abcd")]
    [5, 1, 3, 2]
    >>> cache.computed("wxyz!"), cache.computed("abcde")
    (5, 3)
    """

    def __init__(self, block: int, capacity: int) -> None:
        self._block, self._most = block, capacity // block
        self._held: OrderedDict[int, None] = OrderedDict()

    def computed(self, prompt: Sequence[object]) -> int:
        """How many of its tokens the cache cannot supply. The last one is always computed."""
        keys, key = [], 0
        for end in range(self._block, len(prompt) + 1, self._block):
            keys.append(key := hash((key, prompt[end - self._block : end])))
        usable = keys[: (len(prompt) - 1) // self._block]
        found = next((n for n, key in enumerate(usable) if key not in self._held), len(usable))
        # A prompt's end goes before its start, without which it is of no use.
        for key in reversed(keys):
            self._held[key] = None
            self._held.move_to_end(key)
        while len(self._held) > self._most:
            self._held.popitem(last=False)
        return len(prompt) - found * self._block
