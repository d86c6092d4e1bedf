"""The command's help, and the flags that several commands share."""

import re

import pytest
import typer

from tallgrass.cli.options import parse_duration
from tests.support.processes import ROOT, assert_refused, invoke

COMMANDS = [
    "",
    "score",
    "eval",
    "doctor",
    "monitoring",
    "serve",
    "pull",
    "compile",
    "train",
    "distil",
    "keys",
]
COMMANDS += [f"keys {name}" for name in ("add", "set", "revoke", "list")]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_no_python_type(command):
    shown = invoke(*command.split(), "--help").stdout
    assert f"Example: tallgrass {command}" in shown
    assert re.findall(r"<\w+[\w\[\]| ]*>", shown) == []


def test_the_first_command_that_a_newcomer_sees_is_play():
    assert re.search(r"Start here.*\n\W*play ", invoke("--help").stdout)


@pytest.mark.parametrize("text", ["", "soon", "5 m", "nan", "inf", "-1", "2h"])
def test_a_bad_time_is_refused(text):
    with pytest.raises(typer.BadParameter):
        parse_duration(text, most=3600)


def test_a_flag_takes_a_time_with_a_unit_and_names_itself_when_it_gets_none():
    score = ["score", ROOT / "examples/three-questions.json", "--scorer=random"]
    assert invoke(*score, "--timeout=2m").returncode == 0
    assert_refused(invoke(*score, "--timeout=soon"), "--timeout", "'soon' is no time")
