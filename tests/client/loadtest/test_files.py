"""A JSONL file as the trace, and the CSV of every request."""

import csv
import json
from collections import Counter
from itertools import count

import pytest

from tallgrass import TallgrassError
from tests.support.processes import assert_refused
from tests.support.virtual_load import after, loadtest


def write_trace(file, states):
    question = {"q": {"type": "noul"}}
    lines = ({"id": 1, "expected": {"q": True}, "state": s, "questions": question} for s in states)
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return file


def test_a_files_lines_are_sent_in_order_in_passes_that_share_no_cache(tmp_path):
    def send(request):
        sent.append(request)
        return after(1)(request)

    sent, trace = [], write_trace(tmp_path / "a.jsonl", "abcde")
    flags = ["--requests=10", "--warm-up=0", "--game-decisions=2", "--json"]
    test = json.loads(loadtest(send, "--trace", trace, *flags).stdout)
    marks, states = zip(*(request.state.split() for request in sent[1:]), strict=True)
    assert ("".join(states), list(Counter(marks).values())) == ("abcde" * 2, [5, 5])
    assert {(request.batch_id, request.model) for request in sent} == {("loadtest", "m")}
    assert max(Counter(request.run_id for request in sent).values()) == 2
    assert test["workload"].items() >= {"kind": "file", "requests": 5}.items()


@pytest.mark.parametrize(
    ("lines", "rest", "phrase"),
    [(2, '{"state": "c"}', "a.jsonl, line 3: "), (2, "{", "line 3: "), (0, "\n", "no request")],
)
def test_a_bad_line_is_refused_before_anything_is_sent(tmp_path, lines, rest, phrase):
    trace = write_trace(tmp_path / "a.jsonl", "a" * lines)
    trace.write_text(trace.read_text() + rest)
    assert_refused(loadtest(pytest.fail, "--trace", trace), phrase)


def test_the_gate_tells_two_files_of_one_size_apart(tmp_path):
    one, other = write_trace(tmp_path / "a.jsonl", "ab"), write_trace(tmp_path / "b.jsonl", "ac")
    (before := tmp_path / "a.json").write_text(loadtest(after(1), "--trace", one, "--json").stdout)
    gate = ["--compare", before, "--max-regression=0"]
    assert loadtest(after(1), "--trace", one, *gate).returncode == 0
    assert_refused(loadtest(after(1), "--trace", other, *gate), "different requests")


def test_the_csv_has_every_request_and_a_scorers_text_stays_text(tmp_path, monkeypatch):
    async def send(request):
        if next(calls) == 4:
            raise TallgrassError('=HYPERLINK("x"),\nnext')
        return await after(1.05)(request)

    calls, file = count(), tmp_path / "all.csv"
    monkeypatch.setattr("tallgrass.loadtest.driver._MOST_IN_FLIGHT", 8)
    result = loadtest(send, "--rate=5,10", "--warm-up=1", "--requests=20", "--csv", file, "--json")
    with file.open(newline="", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    kinds = Counter((row["step"], row["warm_up"]) for row in rows)
    assert kinds == {("1", "true"): 5, ("1", "false"): 20, ("2", "true"): 10, ("2", "false"): 20}
    assert [float(row["due_s"]) for row in rows[:25]] == [number / 5 for number in range(25)]
    assert (rows[0]["latency_ms"], rows[0]["computed_tokens"]) == ("1050.000", "50")
    assert (rows[1]["status"], rows[1]["error"]) == ("INTERNAL", '\'=HYPERLINK("x"),\\nnext')
    unsent = [row for row in rows if (row["status"], row["warm_up"]) == ("NOT_SENT", "false")]
    assert json.loads(result.stdout)["steps"][1]["errors"] == {"NOT_SENT": len(unsent)}
    assert {(row["sent_s"], row["latency_ms"]) for row in unsent} == {("", "")}
