from collections import Counter

import pytest

from tallgrass import Choice, InputError, Request
from tallgrass_harness.game import Decision, Option
from tallgrass_harness.policy import draw_fixed_noise, draw_noise
from tests.support.runs import command, lasting, play, read_json, resume


def test_each_answer_is_replaced_apart_by_any_option_at_the_given_rate():
    choice = Choice(dict.fromkeys("abcd"))
    request = Request("", {"action": choice, "where": choice})
    drawn = [draw_noise(request, 0.1, 7, number) for number in range(8000)]
    counts = Counter(pair for noise in drawn for pair in noise.items())
    assert len(counts) == 8
    assert all(150 < count < 250 for count in counts.values())
    assert 50 < sum(len(noise) == 2 for noise in drawn) < 110


def test_the_log_keeps_the_scorers_answer_beside_the_noise(tmp_path):
    folder, lines, _ = play(tmp_path, max_decisions=60, noise=0.5)
    assert read_json(folder / "run.json")["settings"]["noise"] == 0.5
    for line in lines:
        assert line["taken"] == line.get("noise", {}).get(
            "action", line["answers"]["action"]["choice"]
        )
    assert any(line["taken"] != line["answers"]["action"]["choice"] for line in lines)


@pytest.mark.parametrize("kind", ["noise", "fixed_noise"])
def test_a_resumed_run_errs_where_an_unbroken_one_does(tmp_path, kind):
    whole, lines, _ = play(tmp_path / "whole", max_decisions=60, **{kind: 0.5})
    part, _, _ = play(tmp_path / "part", max_decisions=25, **{kind: 0.5})
    assert any("noise" in line for line in lines[25:])
    resume(part, 60)
    assert lasting(part) == lasting(whole)


@pytest.mark.parametrize("share", ["10", "-0.1", "nan"])
@pytest.mark.parametrize("flag", ["--noise", "--fixed-noise"])
def test_a_share_outside_0_to_1_is_refused(flag, share):
    with pytest.raises(InputError, match=f"^{flag} takes a share from 0 to 1"):
        command("play", "gold", "--rom=x", f"{flag}={share}")


def decision(labels="abcd", facts=None, **more):
    return Decision("turn", facts or {}, "?", [Option(one, None, one) for one in labels], **more)


def mistake(asked, share=1.0, seed=7):
    ballot = {option.label: float(option.label == "a") for option in asked.options}
    return draw_fixed_noise(asked, [ballot], share, seed).get("action")


def test_fixed_noise_takes_any_wrong_option_in_its_share_of_situations():
    counts = Counter(mistake(decision(facts={"at": at}), 0.3) for at in range(2000))
    assert counts.keys() == {None, *"bcd"}
    assert all(150 < counts[label] < 250 for label in "bcd")


def test_a_situation_that_recurs_gets_the_same_mistake_whatever_its_facts_and_order():
    first = [mistake(decision(situation=str(at)), 0.5) for at in range(50)]
    again = [decision("dcba", {"turn": 9}, situation=str(at)) for at in range(50)]
    assert [mistake(one, 0.5) for one in again] == first
    assert [mistake(one, 0.5, seed=8) for one in again] != first


def test_fixed_noise_leaves_a_single_option_and_a_missing_answer_alone():
    assert mistake(decision("a")) is None
    assert draw_fixed_noise(decision(), [], 1.0, 7) == {}
