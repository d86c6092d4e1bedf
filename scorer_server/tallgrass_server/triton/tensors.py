"""Prompts and readouts as the two flat tensors that cross between the gateway and Triton.

There is one each way, since Triton spends more on a further tensor than on thousands of values.
"""

import struct
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import TypeVar

from tallgrass_server.engines.contract import Prompt, Readout

_Item = TypeVar("_Item")

# The number of prompts; for each, its counts of tokens and of candidates; then those ids.
INPUT, INPUT_TYPE = "prompts", "INT32"
# The cached tokens, the two times and the share; then each prompt's logits.
OUTPUT, OUTPUT_TYPE = "readout", "FP64"
# A request's parameters. A request with CANCEL stops the one whose id it has, and one with
# PROCESS asks for the id and the start time of the model's process.
CACHE_SALT, CANCEL, PROCESS = "cache_salt", "cancel", "process"
# Marks the errors that another try would meet again, since a stream's errors carry no status.
ENGINE_FAILED = "[engine] "


def pack_prompts(prompts: Sequence[Prompt]) -> tuple[int, bytes]:
    """The input's length, and its content as Triton's protocol carries it."""
    rows = [row for prompt in prompts for row in (prompt.token_ids, prompt.candidate_ids)]
    rows.insert(0, (len(prompts), *map(len, rows)))
    return sum(map(len, rows)), b"".join(struct.pack(f"<{len(row)}i", *row) for row in rows)


def unpack_prompts(values: list[int]) -> list[Prompt]:
    start = 1 + 2 * values[0]
    rows = [tuple(row) for row in _rows(values, start, values[1:start])]
    return list(map(Prompt, rows[::2], rows[1::2]))


def pack_readout(readout: Readout) -> list[float]:
    head = readout.cached_tokens, readout.queue_ms, readout.compute_ms, readout.share
    return [*head, *chain.from_iterable(readout.logits)]


def unpack_readout(content: bytes, prompts: Sequence[Prompt]) -> Readout:
    values = [value for (value,) in struct.iter_unpack("<d", content)]
    logits = _rows(values, 4, [len(prompt.candidate_ids) for prompt in prompts])
    return Readout(logits, int(values[0]), *values[1:4])


def _rows(flat: list[_Item], start: int, counts: list[int]) -> list[list[_Item]]:
    if start + sum(counts) != len(flat) or min(counts, default=0) < 1:
        raise ValueError(f"a tensor of {len(flat)} values cannot hold rows of {counts}")
    return [flat[first:stop] for first, stop in pairwise(accumulate(counts, initial=start))]
