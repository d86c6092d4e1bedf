"""Chat templates as models ship them: where they lie, what they want, and how they end."""

import hashlib
import json

import pytest
from tokenizers import Tokenizer

from tallgrass import InputError, Noul, Request
from tallgrass_server.models import instruction
from tallgrass_server.prompt.compiler import Compiler
from tallgrass_server.prompt.thinking import close_thought
from tests.support.processes import assert_refused, invoke
from tests.support.tiny_models import TEMPLATE, write_tokenizer

SYSTEM = "Pick one."
OTHER = "other" + TEMPLATE
THINKING = TEMPLATE + "{{ '<think>\\n' }}"


def text_of(folder):
    prompt = Compiler(folder, SYSTEM).compile(Request("s", {"q": Noul()})).prompts["q"]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return tokenizer.decode(list(prompt.token_ids), skip_special_tokens=False)


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return text_of(write_tokenizer(tmp_path_factory.mktemp("usual")))


def named(**templates):
    return [{"name": name, "template": text} for name, text in templates.items()]


@pytest.mark.parametrize(
    ("in_config", "files"),
    [
        (None, {"chat_template.json": TEMPLATE}),
        (None, {"chat_template.json": named(rag=OTHER, default=TEMPLATE)}),
        (TEMPLATE, {"chat_template.json": OTHER}),
        ({"rag": OTHER, "default": TEMPLATE}, {}),
        ([None, *named(chat=TEMPLATE)], {}),
        (named(rag=OTHER), {"additional_chat_templates/default.jinja": TEMPLATE}),
    ],
)
def test_a_template_is_found_wherever_it_is_saved(tmp_path, usual, in_config, files):
    write_tokenizer(tmp_path, in_config)
    for name, given in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        is_json = name.endswith(".json")
        (tmp_path / name).write_text(json.dumps({"chat_template": given}) if is_json else given)
    assert text_of(tmp_path) == usual


def test_several_templates_with_no_default_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="rag, tools, and none is the default"):
        text_of(write_tokenizer(tmp_path, named(tools=TEMPLATE, rag=OTHER)))


@pytest.mark.parametrize(
    "content",
    [
        "{% for part in m.content %}{{ part.text }}{% endfor %}",
        "{{ m['content'][0]['text'] + '' }}",
        "{{ raise_exception('parts') if m.content is string else m.content[0].text }}",
        "{{ m.content if m.role == 'system' else m.content[0].text }}",
    ],
)
def test_a_template_that_wants_a_list_of_parts_gets_one(tmp_path, usual, content):
    assert text_of(write_tokenizer(tmp_path, TEMPLATE.replace("{{ m.content }}", content))) == usual


@pytest.mark.parametrize(
    ("ending", "tokens", "added"),
    [
        ("<think>", "<think> </think>", "</think>"),
        ("<think>\nOkay, ", "<think> </think>", "</think>"),
        ("<thought>\n", "", "\n</thought>\n\n"),
        ("<seed:think>", "<seed:think> </seed:think>", "</seed:think>"),
        ("[THINK]", "[THINK] [/THINK]", "[/THINK]"),
        ("◁think▷", "", "◁/think▷"),
        ("<|think|>", "<|think|> <|/think|>", "<|/think|>"),
        ("<|begin_of_thought|>", "", "<|end_of_thought|>"),
        (
            "<|START_THINKING|>",
            "<|START_THINKING|> <|END_THINKING|> <|START_RESPONSE|>",
            "<|END_THINKING|><|START_RESPONSE|>",
        ),
        ("<|channel>thought\n", "<|channel> <channel|>", "<channel|>"),
        ("<|start|>assistant", "<|channel|>", "<|channel|>final<|message|>"),
        ("<think>\n\n</think>\n\n", "<think> </think>", ""),
        ("<|channel>thought\n<channel|>", "<|channel> <channel|>", ""),
        ("<|START_THINKING|><|END_THINKING|>", "<|START_THINKING|> <|END_THINKING|>", ""),
        ("<|no_think|>", "<|no_think|>", ""),
        ("<|think|><|end|>assistant\n", "<|think|> <|end|>", ""),
        (" Use no <think> tag. [/INST]", "", ""),
    ],
)
def test_an_open_thought_is_closed_and_nothing_else_changes(ending, tokens, added):
    assert close_thought("}" + ending, tokens.split()) == "}" + ending + added


def test_scores_are_read_after_the_thought_but_bobcats_prompt_stays(tmp_path, usual, monkeypatch):
    tokenizer = Tokenizer.from_file(
        file := str(write_tokenizer(tmp_path, THINKING) / "tokenizer.json")
    )
    tokenizer.add_tokens(["</think>"])
    tokenizer.save(file)
    assert text_of(tmp_path) == f"{usual}<think>\n\n</think>\n\n"
    monkeypatch.setattr(instruction, "BOBCAT_SHA256", hashlib.sha256(SYSTEM.encode()).hexdigest())
    assert text_of(tmp_path) == f"{usual}<think>\n"


def test_a_thought_that_cannot_be_closed_is_refused_before_the_weights(tmp_path):
    result = invoke("pull", write_tokenizer(tmp_path, THINKING))
    assert_refused(result, "ends inside a thought, which <think> opens")
