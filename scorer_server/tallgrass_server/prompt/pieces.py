"""A question's text, in the pieces that are tokenized apart."""

import json
from collections.abc import Sequence

from tallgrass.protocol.content import Content, compact
from tallgrass.protocol.request import Choice, Noul, Question

_SPACED = json.JSONEncoder(sort_keys=True, ensure_ascii=False)


def question_pieces(question: Question, identifiers: Sequence[str]) -> list[str]:
    """A question as JSON, cut before and after each option.

    >>> print(*question_pieces(Choice(["x", "y"]), "AB"), sep="\\n")
    {"type":"choice","instructions":null,"candidates":[
    {"identifier":"A","meaning":"x"}
    ,
    {"identifier":"B","meaning":"y"}
    ]}
    """
    empty = compact(
        {"type": question.type, "instructions": question.instructions, "candidates": []}
    )
    pieces = [empty.removesuffix("]}")]
    for identifier, meaning in zip(identifiers, _meanings(question), strict=False):
        name, text = compact(identifier), compact(_as_text(meaning))
        pieces += [f'{{"identifier":{name},"meaning":{text}}}', ","]
    pieces[-1] = "]}"
    return pieces


def _meanings(question: Question) -> Sequence[Content]:
    if isinstance(question, Choice):
        return [
            name if description is None else {"description": description, "name": name}
            for name, description in question.options.items()
        ]
    if isinstance(question, Noul):
        return [
            {"description": question.false, "value": "false"},
            {"description": question.true, "value": "true"},
        ]
    return question.levels


def _as_text(meaning: Content) -> str:
    """An option's meaning. Unlike the rest of the prompt, its JSON has spaces and sorted keys."""
    if isinstance(meaning, str):
        return meaning
    return _SPACED.encode(meaning)
