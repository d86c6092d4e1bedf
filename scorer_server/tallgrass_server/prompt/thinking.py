"""Closes a thought that a chat template leaves open, so that scores are read at the answer."""

import re
from collections.abc import Collection

from tallgrass.protocol.errors import InputError

# Such as <think>, </seed:think>, [THINK], ◁think▷ and <|START_THINKING|>.
_TAG = re.compile(r"[<\[◁][\w|/:▁-]*(?:think|thought|reason)[\w|/:▁-]*[>\]▷]", re.IGNORECASE)
# A tag that ends a thought, or asks for none.
_NO_OPENER = re.compile(r"/|(?<![a-z])(end|no|non|off|stop)(?![a-z])|nothink", re.IGNORECASE)
_CLOSING_WORDS = {"START": "END", "start": "end", "BEGIN": "END", "begin": "end"}
# A model that has one of these tokens writes it between its thought and its answer.
_ANSWER_TAGS = ("<|START_RESPONSE|>", "<|begin_of_solution|>")
# Where a thought is a channel: a token of that format, a prompt's end, and the way to the answer.
_FINAL = "<|channel|>final<|message|>"
_CHANNELS = (
    ("<channel|>", "<|channel>thought", "<channel|>"),
    ("<|channel|>", "<|start|>assistant", _FINAL),
    ("<|channel|>", "<|channel|>analysis<|message|>", f"<|end|><|start|>assistant{_FINAL}"),
)


def close_thought(ending: str, tokens: Collection[str]) -> str:
    r"""A prompt's end, with its open thought closed. `tokens` are the tokenizer's added ones.

    >>> close_thought("assistant\n<think>\n", ["<think>", "</think>"])
    'assistant\n<think>\n\n</think>\n\n'
    """
    for token, opening, closing in _CHANNELS:
        if token in tokens and ending.rstrip().endswith(opening):
            return ending + closing
    opener = _open_tag(ending, tokens)
    if opener is None:
        return ending
    spellings = [
        opener.replace(word, end) for word, end in _CLOSING_WORDS.items() if word in opener
    ]
    spellings += [re.sub(r"^.\|?", r"\g<0>/", opener), f"{opener[0]}/{opener[1:]}"]
    # An opener that is ordinary text has a closer that is too.
    closers = [tag for tag in spellings if tag in tokens] or spellings * (opener not in tokens)
    if not closers:
        raise InputError(
            f"the model's chat template ends inside a thought, which {opener} opens, and its "
            "tokenizer has no known token to close it, so scores would not be read at the answer. "
            "Serve a copy whose chat_template.jinja ends where the answer starts"
        )
    closing = f"\n{closers[0]}\n\n" if ending.endswith("\n") else closers[0]
    return ending + closing + next((tag for tag in _ANSWER_TAGS if tag in tokens), "")


def _open_tag(ending: str, tokens: Collection[str]) -> str | None:
    tags = list(_TAG.finditer(ending))
    if not tags or _NO_OPENER.search(tags[-1][0]):
        return None
    before, after = ending[: tags[-1].start()], ending[tags[-1].end() :].strip()
    # A template's own sentence can speak of the tag, and a later turn leaves it behind.
    is_left = after and (before.endswith(" ") or any(t.strip() and t in after for t in tokens))
    return None if is_left else tags[-1][0]
