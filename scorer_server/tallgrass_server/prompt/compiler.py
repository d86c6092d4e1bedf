"""The prompt compiler. Bobcat was trained on these exact tokens: docs/client.md defines them."""

import json
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from tallgrass.protocol.content import compact
from tallgrass.protocol.errors import InputError, InvalidRequest
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.request import Question, Request, in_question
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.models.folder import (
    chat_template,
    context_length,
    prompt_folder,
    read_object,
)
from tallgrass_server.models.instruction import is_bobcats
from tallgrass_server.prompt.encoder import Encoder
from tallgrass_server.prompt.identifiers import pick_identifiers
from tallgrass_server.prompt.pieces import question_pieces
from tallgrass_server.prompt.template import render_frame
from tallgrass_server.prompt.thinking import close_thought
from tallgrass_server.prompt.word_ends import keeps_words_apart

# Far more than any language takes. It bounds the work on a text that cannot be judged by its start.
_MOST_PROMPT_BYTES = 32 * LIMITS.max_prompt_tokens
# Questions with no more text than this between them are tokenized in a moment.
_QUICK_CHARACTERS = 100_000
_ADVICE = "prompts are never truncated, so shorten the state or the question"


class OverModelLimit(InvalidRequest):
    """A sound request that is too long, or has too many options, for this model."""


@dataclass(frozen=True)
class Compiled:
    """A request's prompts by question id, and the tokens that it is billed for."""

    prompts: dict[str, Prompt]
    billed_tokens: int


class Compiler:
    """Turns requests into one model's prompts."""

    def __init__(self, folder: Path, instruction: str) -> None:
        files = prompt_folder(folder)
        definition = read_object(files / "tokenizer.json") | {"padding": None, "truncation": None}
        try:
            shipped = Tokenizer.from_str(json.dumps(definition))
            # Without its added tokens, text such as <|im_end|> in a state stays text.
            data = Tokenizer.from_str(json.dumps(definition | {"added_tokens": []}))
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{files / 'tokenizer.json'} is no tokenizer: {error}") from None
        self._data = Encoder(data, by_words=keeps_words_apart(definition))
        self._added = {t["id"]: t["content"] for t in definition.get("added_tokens") or []}
        # By token id. The last stands for all higher ones.
        self._is_added = np.isin(np.arange(max(self._added, default=0) + 2), list(self._added))
        identifiers = pick_identifiers(shipped, self._added)
        if not identifiers:
            raise InputError(f"the tokenizer in {files} has no one-token identifiers for options")
        self._identifiers, self._identifier_ids = zip(*identifiers, strict=True)
        frame = render_frame(
            chat_template(folder) or "",
            instruction,
            read_object(files / "tokenizer_config.json"),
            bobcat=is_bobcats(instruction),
        )
        if not is_bobcats(instruction):
            ending = close_thought(frame.after_question, self._added.values())
            frame = frame._replace(after_question=ending)
        self._before_state, self._before_question, self._after_question = (
            shipped.encode(text, add_special_tokens=False).ids for text in frame
        )
        self.max_options = len(identifiers)
        longest = LIMITS.max_prompt_tokens
        self.max_prompt_tokens = min(longest, context_length(folder) or longest)

    def compile(self, request: Request, cache_salt: str = "") -> Compiled:
        """One prompt for each question. The state is tokenized once for all of them."""
        state = self._encode([compact(request.state)], "the state", cache_salt)
        shared = (*self._before_state, *state, *self._before_question)
        texts, encoded = {}, {}
        for name, question in request.questions.items():
            with in_question(name):
                texts[name] = self._question_text(question)
        names = list(texts)
        if sum(map(len, chain.from_iterable(texts.values()))) > _QUICK_CHARACTERS:
            # The longest first, so that a request that cannot fit is refused soonest.
            names.sort(key=lambda name: -self._data.estimate(texts[name]))
        for name in names:
            with in_question(name):
                encoded[name] = own = self._encode(texts[name], "its text", cache_salt)
                self._check_length(len(shared) + len(own) + len(self._after_question), len(state))
        prompts = {
            name: Prompt(
                (*shared, *encoded[name], *self._after_question),
                self._identifier_ids[: question.size],
            )
            for name, question in request.questions.items()
        }
        return Compiled(prompts, len(state) + sum(map(len, encoded.values())))

    def _question_text(self, question: Question) -> list[str]:
        if question.size > self.max_options:
            raise OverModelLimit(
                f"{question.size} options are too many for this model, whose tokenizer can name "
                f"only {self.max_options}"
            )
        return question_pieces(question, self._identifiers)

    def _encode(self, pieces: Sequence[str], what: str, cache_salt: str) -> "array[int]":
        if (size := len("".join(pieces).encode())) > _MOST_PROMPT_BYTES:
            raise OverModelLimit(
                f"{what} takes {size:,} bytes as the model would read it, and the limit is "
                f"{_MOST_PROMPT_BYTES:,}, or {self.max_prompt_tokens:,} tokens; {_ADVICE}"
            )
        if self._data.is_far_over(pieces, self.max_prompt_tokens):
            raise OverModelLimit(
                f"{what} alone takes more than this model's limit of {self.max_prompt_tokens:,} "
                f"tokens; {_ADVICE}"
            )
        tokens = self._data.encode(pieces, cache_salt)
        if self._is_added.take(tokens, mode="clip").any():
            reserved = self._added.keys() & tokens
            raise InvalidRequest(
                f"{what} encodes to {self._added[min(reserved)]!r}, a token that this model "
                "reserves for its template; remove or rewrite that text"
            )
        return tokens

    def _check_length(self, length: int, state_length: int) -> None:
        # As in Bobcat's own server, the position where the answer is read counts too.
        if length + 1 > self.max_prompt_tokens:
            raise OverModelLimit(
                f"its prompt takes {length + 1:,} tokens, {state_length:,} of them the state, and "
                f"this model's limit is {self.max_prompt_tokens:,}; {_ADVICE}"
            )
