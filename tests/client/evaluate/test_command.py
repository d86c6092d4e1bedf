"""`tallgrass eval` on mocks whose answers are known: flips, orders, floors, faults and its page."""

import json
import os
import signal
import subprocess
import threading

import pytest

from tests.support.evaluations import (
    choice,
    evaluate,
    even,
    first,
    knowing,
    mock,
    peaked,
    run,
    write,
)
from tests.support.processes import COMMAND, ENVIRONMENT, ROOT, assert_refused

LINES = [choice(number) for number in range(12)]


def per_question(model, body):
    return {"gpu_seconds": len(body["questions"]) / 100}


@pytest.mark.parametrize(
    ("answers", "accuracy", "brier", "flip_rate"),
    [
        (knowing, 1, 0.01 + 0.01 / 3, 0),
        (first, 0.25, 0.81 + 0.01 / 3 + 1 - 2 * 0.25, 1),
        # A tie goes to the earlier option, so the answer that a user gets does flip.
        (even, 0.25, 0.75, 1),
    ],
)
def test_the_figures_of_a_known_mock_are_right(tmp_path, answers, accuracy, brier, flip_rate):
    with mock(model=answers) as server:
        got = evaluate(tmp_path, LINES, server.address)["all"]
    assert [got["accuracy"], got["brier"], got["flip_rate"]] == pytest.approx(
        [accuracy, brier, flip_rate]
    )


@pytest.mark.parametrize(
    ("answers", "flip_rate"), [(knowing, 0), (lambda _, o: peaked(o, o[1]), 1)]
)
def test_flips_need_no_expected_answer_and_move_every_option(tmp_path, answers, flip_rate):
    lines = [choice(1, size) | {"expected": None} for size in range(2, 8)]
    with mock(model=answers) as server:
        got = evaluate(tmp_path, lines, server.address)["all"]
    assert [got["accuracy"], got["brier"], got["flip_rate"]] == [None, None, flip_rate]


def test_flips_cost_one_more_request_unless_they_are_switched_off(tmp_path):
    with mock(model=first, cost=per_question) as server:
        spent = evaluate(tmp_path, LINES, server.address)["spent"]
        assert len(server.asked) == 24
        assert spent["reordered"]["gpu_seconds"] == pytest.approx(0.12)
        assert evaluate(tmp_path, LINES, server.address, "--no-flips")["all"]["flip_rate"] is None
        assert len(server.asked) == 36


def test_orders_show_their_gain_and_their_cost_beside_one_order(tmp_path):
    def biased(state, names):
        both = zip(first(state, names), knowing(state, names), strict=True)
        return [0.6 * a + 0.4 * b for a, b in both]

    with mock(model=biased, cost=per_question) as server:
        got = evaluate(tmp_path, LINES, server.address, "--orders=4")
        text = run(
            tmp_path, write(tmp_path, LINES), "--scorer", server.address, "--orders=4"
        ).stdout
    orders, one = got["orders"], got["orders"]["one_order"]
    assert [one["accuracy"], one["flip_rate"]] == [0.25, 1]
    assert [got["all"]["accuracy"], got["all"]["flip_rate"]] == [1, 0]
    assert 0 < orders["accuracy_change_interval"][0] < orders["accuracy_change"] == 0.75
    assert [orders["one_order_cost"]["gpu_seconds"], got["cost"]["gpu_seconds"]] == pytest.approx(
        [10, 40]
    )
    assert "Averaging raises accuracy." in text
    assert "4.0 times" in text


def test_averaging_three_options_does_not_hide_their_flips(tmp_path):
    def after_the_right_one(state, names):
        return peaked(names, names[(names.index(state["right"]) + 1) % 3])

    with mock(model=after_the_right_one) as server:
        got = evaluate(tmp_path, [choice(0, size=3)], server.address, "--orders=3")
    assert got["all"]["flip_rate"] == 1


@pytest.mark.parametrize(("floor", "status", "start"), [(0.25, 0, "Passed"), (0.26, 1, "Failed")])
def test_a_floor_on_accuracy_sets_the_exit_status(tmp_path, floor, status, start):
    with mock(model=first) as server:
        flags = ["--scorer", server.address, "--min-accuracy", floor]
        result = run(tmp_path, write(tmp_path, LINES), *flags)
    assert result.returncode == status
    assert result.stdout.splitlines()[2].strip().startswith(f"{start}: accuracy of 25.0%")
    assert "may be no better than guessing" in result.stdout


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--min-accuracy=90", "from 0 to 1"),
        ("--min-accuracy=nan", "from 0 to 1"),
        ("--min-accuracy=0.9", 'needs questions with an "expected"'),
        ("--min-agreement=0.9", "needs a second side"),
        ("--max-loss=2", "between 0 and 1"),
        ("--html={file}", "would be overwritten"),
        ("--replies={other}", "holds no replies"),
    ],
)
def test_a_flag_that_cannot_work_is_refused_before_anything_is_asked(tmp_path, flag, words):
    file, other = write(tmp_path, [choice(0) | {"expected": {}}]), tmp_path / "notes.txt"
    other.write_text("mine")
    with mock(model=first) as server:
        result = run(
            tmp_path, file, "--scorer", server.address, flag.format(file=file, other=other)
        )
    assert_refused(result, words)
    assert not server.asked
    assert other.read_text() == "mine"


@pytest.mark.parametrize("status", [422, 500, 504])
def test_a_failed_request_is_named_and_counted_as_wrong(tmp_path, status):
    with mock(model=knowing, fault=lambda b: b and b["state"]["n"] == 4 and status) as server:
        got = evaluate(tmp_path, LINES, server.address, status=1)
    assert [got["all"]["accuracy"], got["all"]["failed"], got["passed"]] == [11 / 12, 1, False]
    [failure] = got["failures"]
    assert failure["source"].endswith("line 5")
    assert "it broke" in failure["error"]


def test_a_scorer_that_refuses_everything_gives_its_reason_and_no_figures(tmp_path):
    with mock(model=knowing, fault=lambda body: body and 422) as server:
        result = run(tmp_path, write(tmp_path, LINES), "--scorer", server.address)
    assert_refused(result, "answered no request", "it broke")


def test_after_an_outage_the_same_command_asks_only_for_the_rest(tmp_path):
    with mock(model=knowing, fault=lambda body: len(server.asked) >= 9 and 504) as server:
        flags = [write(tmp_path, LINES), "--scorer", server.address, "--jobs=1", "--wait=0"]
        assert_refused(run(tmp_path, *flags), "asks only for the rest", status=1)
        [saved] = tmp_path.glob("cache/**/*.jsonl")
        saved.write_bytes(saved.read_bytes() + b'["cut short",{"one_')
        server.fault = lambda body: None
        got = json.loads(run(tmp_path, *flags, "--json").stdout)
        assert len(server.asked) == 24
        assert [got["all"]["accuracy"], got["all"]["reordered"]] == [1, 12]
        assert got["warnings"][0].startswith("9 of the replies were saved by an earlier run")
        server.models["model"] = first
        assert evaluate(tmp_path, LINES, server.address)["all"]["accuracy"] == 0.25


@pytest.mark.parametrize("is_reported", [True, False])
def test_a_reported_or_old_evaluations_replies_are_not_taken_for_a_new_deployments(
    tmp_path, is_reported
):
    def fault(body):
        return len(server.asked) >= 9 and (500 if is_reported else 504)

    with mock(model=knowing, fault=fault) as server:
        flags = [write(tmp_path, LINES), "--scorer", server.address, "--jobs=1", "--wait=0"]
        assert bool(run(tmp_path, *flags, "--no-flips").stdout) == is_reported
        for saved in () if is_reported else tmp_path.glob("cache/**/*.jsonl"):
            os.utime(saved, (0, 0))
        server.fault, server.models["model"] = lambda body: None, first
        assert evaluate(tmp_path, LINES, server.address)["all"]["accuracy"] == 0.25
    assert len(list(tmp_path.glob("cache/**/*.old.jsonl"))) == (not is_reported)


def test_a_short_outage_is_waited_out_and_fails_no_request(tmp_path):
    faults = [504, 504]

    def fault(body):
        return faults.pop() if faults and len(server.asked) == 3 else None

    with mock(model=knowing, fault=fault) as server:
        assert evaluate(tmp_path, LINES, server.address, "--jobs=1")["all"]["accuracy"] == 1
    assert not faults


def test_ctrl_c_loses_no_reply(tmp_path):
    stalled, over = threading.Event(), threading.Event()

    def stall(body):
        if len(server.asked) == 5 and not over.is_set():
            stalled.set()
            return over.wait(60) and 500
        return None

    with mock(model=knowing, fault=stall) as server:
        command = [COMMAND, "eval", write(tmp_path, LINES), "--scorer", server.address, "--jobs=1"]
        env = ENVIRONMENT | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
            assert stalled.wait(60)
            process.send_signal(signal.SIGINT)
            errors = process.communicate()[1]
        over.set()
        assert process.returncode == 130
        assert "asks only for the rest" in errors
        assert "Traceback" not in errors
        evaluate(tmp_path, LINES, server.address)
    assert len(server.asked) == 24


def test_kept_replies_serve_only_the_same_model_and_request(tmp_path):
    kept = f"--replies={tmp_path / 'kept.jsonl'}"
    with mock(good=knowing, bad=first) as server:
        for lines, model, asked in (
            (LINES[4:], "good", 8),
            (LINES, "good", 12),
            (LINES, "bad", 24),
        ):
            got = evaluate(tmp_path, lines, server.address, kept, "--no-flips", "--model", model)
            assert len(server.asked) == asked
    assert got["all"]["accuracy"] == 0.25


def test_a_real_server_agrees_with_itself_over_grpc_and_http(tmp_path, server):
    flags = ["--scorer", server.address, "--against", server.http, "--sample=4", "--json"]
    got = json.loads(run(tmp_path, ROOT / "examples/everyday.jsonl", *flags).stdout)
    assert got["comparison"]["largest_difference"] < 1e-3
    assert [got["cost_unit"], got["cost_is_isolated"]] == ["gpu_seconds", True]


@pytest.mark.usefixtures("each_width")
def test_the_page_has_the_diagram_and_the_worst_cases_as_text(tmp_path, page):
    script = "<script>throw 1</script>"
    lines = [choice(n, sure=0.5 + n / 100, note=script) | {"tags": script} for n in range(12)]
    lines[2]["expected"]["q"] = lines[9]["expected"]["q"] = "option 0"
    with mock(fast=knowing, strong=first, cost=per_question) as server:
        flags = ["--against-model=strong", "--html", tmp_path / "page.html"]
        evaluate(tmp_path, lines, server.address, *flags)
    page.set_content((tmp_path / "page.html").read_text())
    assert page.get_by_role("img", name="Reliability diagram").count() == 2
    worst = page.locator("h2:text('The worst answers of fast') + .card").inner_text()
    assert "line 10" in worst
    assert script in worst


def test_saved_replies_are_for_their_owner_alone(tmp_path):
    with mock(model=first) as server:
        evaluate(tmp_path, [choice(0)], server.address, "--replies", tmp_path / "replies")
    assert (tmp_path / "replies").stat().st_mode & 0o777 == 0o600
