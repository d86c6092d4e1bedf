"""Examples as tensors, by way of the compiler that will serve the model."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from tallgrass import Choice, Request
from tallgrass_server.distil.examples import Example
from tallgrass_server.distil.vocabulary import ANSWER
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.compiler import Compiler
from tallgrass_server.prompt.identifiers import PREFERENCE
from tallgrass_server.prompt.pieces import question_pieces

# Prompts of about one length run together, so that little is padding.
_ROWS = 8


class Rows(NamedTuple):
    """Each is padded at its end, where a causal model does not see it."""

    tokens: torch.Tensor
    # Where the answer is read.
    last: torch.Tensor
    # By option: its identifier's token, the position of its own last token, and its probability.
    identifiers: torch.Tensor
    ends: torch.Tensor
    probabilities: torch.Tensor
    is_option: torch.Tensor


class Prompts:
    def __init__(self, folder: Path) -> None:
        self._compiler = Compiler(folder, OWN_INSTRUCTION)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tail = len(self.tokenizer.encode("}" + ANSWER))

    def rows(
        self, examples: Sequence[Example], shuffler: random.Random | None = None
    ) -> Iterator[tuple[list[int], Rows]]:
        """In groups, each with its examples' places.

        Shuffled options keep a model from learning where the best one usually stands.
        """
        each = list(enumerate(self._row(example, shuffler) for example in examples))
        each.sort(key=lambda pair: len(pair[1].tokens))
        for start in range(0, len(each), _ROWS):
            group, rows = zip(*each[start : start + _ROWS], strict=True)
            columns = (pad_sequence(list(one), batch_first=True) for one in zip(*rows, strict=True))
            yield list(group), Rows(*columns)

    def _row(self, example: Example, shuffler: random.Random | None) -> Rows:
        state, question = example.asked()
        order = list(zip(question.options.items(), example.probabilities, strict=True))
        if shuffler:
            shuffler.shuffle(order)
        question = Choice(dict(option for option, _ in order), question.instructions)
        prompt = self._compiler.compile(Request(state, {"q": question})).prompts["q"]
        pieces = self.tokenizer.encode_batch_fast(question_pieces(question, PREFERENCE))
        lengths = list(accumulate(map(len, pieces)))
        start = len(prompt.token_ids) - self._tail - lengths[-1]
        return Rows(
            torch.tensor(prompt.token_ids),
            torch.tensor([len(prompt.token_ids) - 1]),
            torch.tensor(prompt.candidate_ids),
            torch.tensor([start + length - 1 for length in lengths[1::2]]),
            torch.tensor([share for _, share in order]),
            torch.ones(len(order), dtype=torch.bool),
        )
