"""A flag that is given twice."""

import pytest
import typer

from tallgrass.cli.main import make_app
from tallgrass.cli.repeats import refuse_repeats
from tests.support.processes import ENVIRONMENT, ROOT, assert_refused, invoke

SCORE = ["score", ROOT / "examples/three-questions.json"]


def commands(command):
    yield command
    for below in getattr(command, "commands", {}).values():
        yield from commands(below)


def test_every_flag_of_every_command_takes_a_list_or_is_refused_twice():
    refused = set()
    for command in commands(typer.main.get_command(make_app())):
        for flag in command.params:
            if flag.param_type_name == "option" and not flag.multiple:
                once = [flag.opts[0], *["1"] * (0 if flag.is_flag else flag.nargs)]
                with pytest.raises(Exception, match=f"^{flag.opts[0]}.* is given 2 times"):
                    command.make_context(command.name, once * 2)
                refused.add((command.name, flag.opts[0]))
    assert {("serve", "--cascade"), ("gold", "--seed"), ("check", "--rom")} <= refused


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ([*SCORE, "--model=a", "--model", "b"], "--model is given 2 times"),
        (["play", "showdown", "--facts", "--no-facts"], "--facts or --no-facts is given 2 times"),
    ],
)
def test_each_way_to_write_a_flag_counts_and_it_exits_2(arguments, phrase):
    assert_refused(invoke(*arguments), phrase)


def test_a_short_form_is_the_same_flag_as_its_long_one():
    def play(seed: int = typer.Option(0, "--seed", "-s")): ...

    (app := typer.Typer()).command()(play)
    refuse_repeats(command := typer.main.get_command(app))
    with pytest.raises(Exception, match="--seed or -s is given 2 times"):
        command.make_context("play", ["-s1", "--seed=2"])


def test_a_variable_and_a_value_that_looks_like_the_flag_are_no_repeats():
    environment = ENVIRONMENT | {"TALLGRASS_SCORER": "markers"}
    result = invoke(*SCORE, "--scorer=random", "--json", "--run", "--json", env=environment)
    assert (result.returncode, '"random"' in result.stdout) == (0, True)
