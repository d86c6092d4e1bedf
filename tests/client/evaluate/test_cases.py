"""Expected answers as people write them, tags, samples and run folders."""

import json
from collections import Counter

import pytest

from tallgrass import Choice, InputError, Noul, Score
from tallgrass.evaluate.cases import read_cases
from tallgrass.evaluate.expected import expected_position
from tallgrass.protocol.reply import Reply, make_answer
from tallgrass.protocol.system_one import answers_to_json
from tests.support.evaluations import choice, first, mock, run, write
from tests.support.processes import ROOT, assert_refused
from tests.support.runs import play, read_lines, write_lines

MOOD, STARS = Score(["calm", "cross", "angry"]), Score(["1 star", "2 stars", "3 stars"])
DIGITS = Score(["1", "2", "3"])


@pytest.mark.parametrize(
    ("question", "given", "position"),
    [
        (Choice(["2", "1"]), 1, 1),
        (Choice(["true", "false"]), False, 1),
        *((Noul(), given, 1) for given in (True, "true", "TRUE", "yes", 1, 1.0)),
        *((Noul(), given, 0) for given in (False, "False", "no", 0, {"noul": 0.5})),
        *((MOOD, given, 2) for given in (2, 2.0, "2", "angry", {"score": 2})),
        (STARS, "2 stars", 1),
        (DIGITS, "2", 1),
        (DIGITS, {"score": 2}, 2),
        (Score(["0", "1", "2"]), 1, 1),
        (Score([{"name": "low"}, {"name": "high"}]), {"name": "high"}, 1),
    ],
)
def test_an_expected_answer_is_read_as_it_was_meant(question, given, position):
    assert expected_position(question, given) == position


@pytest.mark.parametrize(
    ("question", "probabilities"),
    [(Choice(["a", "b"]), [0.4, 0.6]), (Noul(), [0.6, 0.4]), (MOOD, [0.45, 0.05, 0.5])],
)
def test_an_answer_as_score_writes_it_stands_for_its_top_option(question, probabilities):
    written = answers_to_json(Reply("", {"q": make_answer(question, probabilities, "")}))["q"]
    assert probabilities[expected_position(question, written)] == max(probabilities)


@pytest.mark.parametrize(
    ("question", "given", "words"),
    [
        (Choice(["stop", "go"]), "Go", 'is no option; the options are "stop", "go"'),
        (Choice(["stop", "go"]), 1, "is no option"),
        (Choice(["stop", "go"]), {"type": "noul", "noul": 1}, "no answer to a choice"),
        (Noul(), 0.7, "true or false"),
        (Noul(), {"noul": "yes"}, "from 0 to 1"),
        *((MOOD, given, "is no level") for given in (3, -1, 1.5, True, "sad", {"score": 1.2})),
        (MOOD, {"score": 1, "probabilities": {"0": 1}}, "a probability for each level"),
        (STARS, 2, 'ambiguous: levels count from 0, and "2 stars" is level 1'),
        (DIGITS, 2, "ambiguous"),
        (Score(["same", "same"]), "same", "several levels"),
    ],
)
def test_an_expected_answer_that_is_wrong_or_ambiguous_is_refused(question, given, words):
    with pytest.raises(InputError, match=words):
        expected_position(question, given)


def test_every_bad_line_is_named_before_anything_is_asked(tmp_path):
    faults = [{"expected": {"q": "x"}}, {"expected": {"z": 1}}, {"expected": "x"}, {"tags": [1]}]
    file = write(tmp_path, [choice(0), *(choice(1) | fault for fault in faults), {"state": ""}])
    with mock(model=first) as server:
        result = run(tmp_path, file, "--scorer", server.address, "--sample=1")
    assert_refused(
        result,
        "5 lines are wrong",
        "line 2: question 'q': the expected answer \"x\" is no option",
        "line 3: \"expected\" names 'z', but the questions are 'q'",
        'line 4: "expected" must be an object',
        'line 5: each of "tags"',
        'line 6: "questions"',
    )
    assert not server.keys


def test_a_question_of_one_option_is_left_out(tmp_path):
    both = choice(0)
    both["questions"]["only"] = {"type": "choice", "criteria": {"yes": None}}
    both["expected"]["only"] = "yes"
    read = read_cases([write(tmp_path, [both, choice(1, size=1)])], None, 0)
    assert [(list(c.request.questions), c.expected) for c in read.cases] == [(["q"], {"q": 0})]
    assert read.single_option == 2
    with pytest.raises(InputError, match="no question with two options"):
        read_cases([write(tmp_path, [choice(1, size=1)])], None, 0)


def test_a_sample_follows_its_seed_and_keeps_the_files_order(tmp_path):
    file = write(tmp_path, map(choice, range(100)))
    one, again, other = (
        [case.request.state["n"] for case in read_cases([file], 10, seed).cases]
        for seed in (1, 1, 2)
    )
    assert one == again == sorted(set(one)) != other
    assert len(one) == 10
    assert one[-1] > 50


def test_a_run_expects_the_scorers_own_answer_to_its_first_ballot(tmp_path):
    folder, lines, _ = play(tmp_path, noise=1.0, max_decisions=12)
    for line in lines:
        line["request"]["model"] = "gone"
        line["request"]["questions"]["action 2"] = line["request"]["questions"]["action"]
        line["answers"]["action 2"] = line["answers"]["action"]
    write_lines(folder / "decisions.jsonl", lines)
    cases = read_cases([tmp_path], None, 0).cases
    expected = [list(c.request.questions["action"].options)[c.expected["action"]] for c in cases]
    assert expected == [line["answers"]["action"]["choice"] for line in lines]
    assert expected != [line["taken"] for line in lines]
    assert not any("action 2" in case.request.questions or case.request.model for case in cases)
    assert [case.tags for case in cases] == [(line["kind"],) for line in lines]


def test_the_released_runs_are_evaluated_whole(tmp_path):
    runs = ROOT / "tests/released/525a027/runs"
    lines = [line for file in runs.glob("*/decisions.jsonl") for line in read_lines(file)]
    real = [one for one in lines if len(one["answers"]["action"]["probabilities"]) > 1]
    result = json.loads(run(tmp_path, runs, "--scorer=random", "--json").stdout)
    assert result["requests"] == len(real)
    assert result["by_tag"].keys() == {line["kind"] for line in real}
    assert result["all"]["expected"] == result["all"]["questions"] >= len(real)


def test_a_runs_log_is_not_taken_for_a_file_of_requests():
    with pytest.raises(InputError, match="name its folder"):
        read_cases([ROOT / "tests/released/525a027/runs/finished/decisions.jsonl"], None, 0)


def test_the_example_is_model_labelled_and_favours_no_place():
    cases = read_cases([ROOT / "examples/everyday.jsonl"], None, 0).cases
    asked = [(q, c.expected[name]) for c in cases for name, q in c.request.questions.items()]
    places = Counter((q.type, q.size, place) for q, place in asked)
    for kind, size in {(q.type, q.size) for q, _ in asked}:
        counts = [places[kind, size, place] for place in range(size)]
        assert max(counts) - min(counts) <= 1
    assert all("model-labelled" in case.tags for case in cases)
