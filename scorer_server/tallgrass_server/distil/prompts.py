"""Examples as tensors: the compiler's prompts, tokenized once and shuffled where they are used."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from tallgrass.protocol.info import LIMITS
from tallgrass_server.distil.examples import Example, choice_in
from tallgrass_server.models.folder import chat_template
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.identifiers import pick_identifiers
from tallgrass_server.prompt.pieces import question_pieces
from tallgrass_server.prompt.template import render_frame

# Prompts of about one length run together, so that little is padding, up to this many tokens.
_CPU_TOKENS, _GPU_TOKENS = 1_200, 56_000
_WIDTH_STEP, _TEXTS_AT_ONCE = 8, 8_192
# A prompt's parts are what comes before the options, each of them from 1 on, and what comes after.
_BEFORE, _AFTER = 0, LIMITS.max_options + 1


class Rows(NamedTuple):
    """A batch of prompts as tensors, padded at the end, where a causal model does not look."""

    tokens: torch.Tensor
    # Where the answer is read.
    last: torch.Tensor
    # By option: its identifier's token, the position of its own last token, and its probability.
    identifiers: torch.Tensor
    ends: torch.Tensor
    probabilities: torch.Tensor
    is_option: torch.Tensor


class Prompts:
    """The examples' prompts, tokenized once and kept on the training device."""

    def __init__(self, folder: Path, examples: Sequence[Example], device: torch.device) -> None:
        self.examples, self._device = examples, device
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        ids = [at for _, at in pick_identifiers(tokenizer, tokenizer.get_added_tokens_decoder())]
        frame = render_frame(chat_template(folder) or "", OWN_INSTRUCTION, {}, bobcat=False)
        opening, between, closing = _encode(tokenizer, frame)
        # From here on it reads data, in which a special token's text is only text.
        tokenizer.encode_special_tokens = True
        known = _known_texts((folder / "tokenizer.json").read_bytes())
        # An option's identifier is put in later, and so its text is the same wherever it stands.
        texts = dict.fromkeys(one.question for one in examples)
        pieces = {t: question_pieces(c := choice_in(t), "A" * c.size) for t in texts}
        wanted = chain((one.state for one in examples), chain.from_iterable(pieces.values()))
        new = [text for text in dict.fromkeys(wanted) if text not in known]
        known.update(zip(new, _encode(tokenizer, new), strict=True))
        questions = {
            text: _with_parts([between, *map(known.__getitem__, own), closing])
            for text, own in pieces.items()
        }
        heads = [len(opening) + len(known[one.state]) for one in examples]
        own = [questions[one.question] for one in examples]
        self._lengths = [head + len(tokens) for head, (tokens, _) in zip(heads, own, strict=True)]
        self._counts = [len(one.probabilities) for one in examples]
        unnumbered = np.full(max(heads), _BEFORE, np.int16)
        tokens = ((opening, known[e.state], q[0]) for e, q in zip(examples, own, strict=True))
        parts = ((unnumbered[:head], q[1]) for head, q in zip(heads, own, strict=True))
        self._tokens, self._parts = (
            _Ragged(np.concatenate(list(chain.from_iterable(each))), self._lengths, device)
            for each in (tokens, parts)
        )
        shares = chain.from_iterable(one.probabilities for one in examples)
        self._shares = _Ragged(np.fromiter(shares, np.float32), self._counts, device)
        self._identifiers = torch.tensor(ids, device=device)

    def rows(
        self, places: Iterable[int], seed: int | None = None
    ) -> Iterator[tuple[list[int], Rows]]:
        """The prompts of the examples at these indices, in groups of about one length.

        A seed shuffles the options, so that a model cannot learn where the best usually stands.
        """
        left = sorted(places, key=self._lengths.__getitem__, reverse=True)
        shuffler = None if seed is None else torch.Generator().manual_seed(seed)
        room = _CPU_TOKENS if self._device.type == "cpu" else _GPU_TOKENS
        while left:
            size = max(1, room // self._width(left[0]))
            group, left = left[:size], left[size:]
            shape = len(group), max(self._counts[place] for place in group)
            lots = torch.rand(shape, generator=shuffler) if shuffler else torch.zeros(shape)
            yield group, self._in_order_of(lots.to(self._device), group)

    def _width(self, place: int) -> int:
        """A padded length. There are few, since a CPU's kernels are compiled for each shape."""
        return -(-self._lengths[place] // _WIDTH_STEP) * _WIDTH_STEP

    def _in_order_of(self, lots: torch.Tensor, group: list[int]) -> Rows:
        at, (size, count) = torch.tensor(group, device=self._device), lots.shape
        width = self._width(group[0])
        options = torch.arange(count, device=self._device).repeat(size, 1)
        is_option = options < self._shares.lengths[at, None]
        order = lots.masked_fill(~is_option, 1).argsort(dim=1, stable=True)
        # Sorting a prompt's tokens by where their parts are to stand moves each option whole.
        stands = torch.cat([options[:, :1] - 1, order.argsort(dim=1), options[:, -1:] + 1], dim=1)
        parts = self._parts.padded(at, width, _AFTER).long().clamp(max=count + 1)
        places, sources = stands.gather(1, parts).sort(dim=1, stable=True)
        tokens = self._tokens.padded(at, width, 0).long().gather(1, sources)
        # An option's first token is its identifier.
        is_first = (places != places.roll(1, 1)) & (places >= 0) & (places < count)
        return Rows(
            torch.where(is_first, self._identifiers[places.clamp(0, count - 1)], tokens),
            self._tokens.lengths[at, None] - 1,
            self._identifiers[options],
            torch.searchsorted(places, options, right=True) - 1,
            self._shares.padded(at, count, 0).gather(1, order),
            is_option,
        )


class _Ragged:
    """Rows of many lengths, end to end."""

    def __init__(self, values: Any, lengths: Sequence[int], device: torch.device) -> None:
        sizes = torch.tensor(lengths)
        self._values, self.lengths = torch.from_numpy(values).to(device), sizes.to(device)
        self._starts = (sizes.cumsum(0) - sizes).to(device)

    def padded(self, rows: torch.Tensor, width: int, padding: int) -> torch.Tensor:
        steps = torch.arange(width, device=rows.device)
        is_inside = steps < self.lengths[rows, None]
        found = self._values[(self._starts[rows, None] + steps) * is_inside]
        return found.masked_fill(~is_inside, padding)


@lru_cache(1)
def _known_texts(tokenizer: bytes) -> dict[str, Any]:
    """The tokens of the texts that this tokenizer has met. Each round meets the last one's."""
    return {}


def _encode(tokenizer: Tokenizer, texts: Iterable[str]) -> Iterator[Any]:
    left = iter(texts)
    while some := list(islice(left, _TEXTS_AT_ONCE)):
        yield from (np.array(one.ids, np.int16) for one in tokenizer.encode_batch_fast(some))


def _with_parts(pieces: Sequence[Any]) -> tuple[Any, Any]:
    """The tokens of a question in its frame, and the part that each is in."""
    numbers = [_BEFORE, _BEFORE, *(1 + at // 2 for at in range(len(pieces) - 4)), _AFTER, _AFTER]
    return np.concatenate(pieces), np.repeat(np.array(numbers, np.int16), list(map(len, pieces)))
