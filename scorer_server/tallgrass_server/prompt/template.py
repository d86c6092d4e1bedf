"""The chat template, rendered once and cut where the state and the question go."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tallgrass.protocol.errors import InputError

_HOLE = "TALLGRASS0HOLE0"
_USER_TEXT = f'{{"state":{_HOLE},"question":{_HOLE}}}'
# Some templates print the date. A fixed one, Bobcat's own, keeps every prompt repeatable.
_TODAY = datetime(2026, 9, 24)
# A transformers extension that marks the assistant's turns for training and prints nothing.
_GENERATION_TAG = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")


class Frame(NamedTuple):
    """The texts that a chat template puts around the state and the question."""

    before_state: str
    before_question: str
    after_question: str


def render_frame(
    template: str, instruction: str, tokenizer_config: Mapping[str, object], *, bobcat: bool
) -> Frame:
    """Render a template: with Jinja's white-space rules for Bobcat, else with transformers'."""
    system = {"role": "system", "content": instruction}
    user = {"role": "user", "content": _USER_TEXT}
    conversations: list[list[Mapping[str, object]]] = [[system, user]]
    if not bobcat:
        # For templates that refuse a system message, or drop it.
        both = {"role": "user", "content": f"{instruction}\n\n{_USER_TEXT}"}
        conversations += [[both], [_in_parts(system), _in_parts(user)]]
        conversations += [[system, _in_parts(user)], [_in_parts(both)]]
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=not bobcat, lstrip_blocks=not bobcat, extensions=["jinja2.ext.loopcontrols"]
    )
    source = _GENERATION_TAG.sub(lambda m: m[1] + ("endif" if m[2] else "if 1") + m[3], template)
    problem = ""
    for messages in conversations:
        try:
            text = sandbox.from_string(source).render(
                _special_tokens(tokenizer_config),
                messages=messages,
                add_generation_prompt=True,
                enable_thinking=False,
                tools=None,
                raise_exception=_refuse,
                strftime_now=_TODAY.strftime,
            )
        except (TemplateError, TypeError, ValueError, LookupError, ArithmeticError) as error:
            problem = problem or str(error)
            continue
        # A template that wants a string prints a list of parts as Python would.
        if "[{'type': 'text'" in text.replace(instruction.strip(), ""):
            continue
        if text.count(_HOLE) == 2 and _USER_TEXT in text and instruction.strip() in text:
            return Frame(*text.split(_HOLE))
    problem = problem or "it leaves out or alters a message"
    raise InputError(f"the model's chat template cannot be used: {problem}")


def _in_parts(message: Mapping[str, str]) -> dict[str, object]:
    """A message as the templates of models that also read images want it."""
    return {**message, "content": [{"type": "text", "text": message["content"]}]}


def _special_tokens(config: Mapping[str, object]) -> dict[str, object]:
    """bos_token and its kin, which stand in the file as a string or as an object."""
    return {
        name: token.get("content") if isinstance(token, dict) else token
        for name, token in config.items()
        if name.endswith("_token") and isinstance(token, str | dict)
    }


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
