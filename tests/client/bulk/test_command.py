"""`tallgrass score` on a JSONL file."""

import json
import resource
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from threading import Event

import psutil
import pytest

from tallgrass.bulk.output import locked
from tests.support.priced import ledger_rows
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    ROOT,
    assert_refused,
    free_port,
    invoke,
    tallgrass,
    wait_until,
)
from tests.support.system_one import other_server

BAD = '{"id": "bad", "state": "s"}'


def line(number, **fields):
    """A request whose answer the mock takes from its state."""
    request = {"id": f"n{number}", "state": str(number), "questions": {"q": {"type": "noul"}}}
    return json.dumps(request | fields)


def lines(*numbers):
    return [line(one) if isinstance(one, int) else one for one in numbers]


class Mock:
    """Answers the state N with N in a million. `fault(state)` can give another response."""

    def __init__(self):
        self.model, self.answering, self.revision = "m", "", ""
        self.asked, self.ids, self.fault = [], {}, lambda state: None

    def respond(self, path, headers, body):
        if body is None:
            return 200, {"models": [{"name": self.model, "revision": self.revision}]}
        if body["model"] not in (self.model, "other"):
            return 404, {"error": f"unknown model {body['model']}"}
        if (state := body["state"]).isdigit():
            self.asked.append(int(state))
            self.ids.setdefault(int(state), set()).add(headers["Tallgrass-Request-Id"])
        if response := self.fault(state):
            return response
        noul = {"type": "noul", "noul": int(state) / 1e6 if state.isdigit() else 0}
        choice = {"type": "choice", "probabilities": {"yes": 1, "no": 0}}
        answers = {k: noul if q["type"] == "noul" else choice for k, q in body["questions"].items()}
        spent = {"usage": {"input_tokens": 10}, "cost": {"gpu_seconds": 1, "usd": 0.25}}
        return 200, {"model": self.answering or body["model"], "answers": answers, **spent}


@contextmanager
def mock_server():
    mock = Mock()
    with other_server(mock.respond) as mock.address:
        yield mock


class Folder:
    """An input, an output and a mock."""

    def __init__(self, path, mock):
        self.file, self.out, self.mock = path / "in.jsonl", path / "out.jsonl", mock
        self.command = ["score", self.file, "--out", self.out, "--scorer", mock.address]

    def write(self, *numbers):
        self.file.write_text("".join(f"{text}\n" for text in lines(*numbers)))

    def score(self, *flags):
        self.mock.asked.clear()
        return invoke(*self.command, *flags)

    def results(self):
        return [json.loads(text) for text in self.out.read_text().splitlines()]

    def outcomes(self):
        """For each line, in order and with none left out, its number as answered or its error."""
        results = self.results()
        assert [one["line"] for one in results] == list(range(1, len(results) + 1))
        return [outcome(one) for one in results]


def outcome(result):
    if "error" in result:
        return result["error"]["code"]
    number = round(result["answers"]["q"]["noul"] * 1e6)
    assert result["id"] in (f"n{number}", None)
    return number


@pytest.fixture
def folder(tmp_path):
    with mock_server() as mock:
        yield Folder(tmp_path, mock)


def test_each_line_gets_what_score_json_prints_with_its_id_and_number(folder):
    folder.write(1, "", line(2, id={"k": "é\u2028"}, expected={"q": True}, tags=["t"]))
    result = folder.score()
    assert result.stdout == "2 answered; 20 tokens billed, 2.0 s of GPU time, $0.50\n"
    request = json.dumps({"state": "2", "questions": {"q": {"type": "noul"}}})
    alone = invoke("score", "-", "--json", "--scorer", folder.mock.address, input=request)
    second = folder.results()[1]
    assert second.pop("asked")["model"] == "m"
    assert second == {"line": 3, "id": {"k": "é\u2028"}} | json.loads(alone.stdout)
    assert sorted(path.name for path in folder.out.parent.iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize("name", ["in.jsonl", "in.txt", "-"])
def test_without_out_the_results_stream_to_standard_output(folder, name):
    text = "\n".join(lines(BAD[:9], 1, 2))
    (folder.file.parent / name).write_text(text)
    result = invoke("score", name, *folder.command[4:], cwd=folder.file.parent, input=text)
    found = [outcome(json.loads(one)) for one in result.stdout.splitlines()]
    assert (found, result.returncode) == (["INVALID_ARGUMENT", 1, 2], 2)
    assert "2 answered, 1 error" in result.stderr


def test_bad_lines_get_errors_in_their_places_and_every_later_command_says_so(folder):
    folder.write(1, BAD, 3, 4)
    folder.mock.fault = lambda state: state == "3" and (422, {"error": "too long"})
    first = folder.score()
    assert (first.returncode, "2 lines have errors, such as line 2: " in first.stderr) == (2, True)
    assert folder.outcomes() == [1, "INVALID_ARGUMENT", "INVALID_ARGUMENT", 4]
    assert [one["id"] for one in folder.results()] == ["n1", "bad", "n3", "n4"]
    before = folder.out.stat()
    again = folder.score("--json")
    assert (again.returncode, folder.mock.asked) == (2, [])
    assert json.loads(again.stdout).items() >= {"answered_before": 2, "usd": 0.5}.items()
    assert folder.out.stat().st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize(
    ("before", "after", "asked"),
    [
        ([1, 2], [1, 2, 3], [3]),
        ([1, BAD, 3, BAD], [1, 2, 3, 4, 5], [2, 4, 5]),
        ([BAD, 1, BAD, 3, BAD], [1, 3], []),
        ([1, line(2) + line(3), 4], [1, 2, 3, 4], [2, 3]),
        ([1, BAD, 1, 2], [1, 1, 1, 2], [1]),
        ([1, *[BAD] * 300], range(1, 302), list(range(2, 302))),
        ([1, 2], [line(1, tags=["new"]).replace(": ", ":"), 2], []),
    ],
    ids=["added", "mended", "deleted", "split", "same as the next", "many", "respelled"],
)
def test_an_input_may_change_where_it_has_no_answers(folder, before, after, asked):
    folder.write(*before)
    folder.score()
    folder.out.chmod(0o600)
    folder.write(*after)
    assert (folder.score().returncode, sorted(folder.mock.asked)) == (0, asked)
    assert folder.outcomes() == [int(json.loads(one)["state"]) for one in lines(*after)]
    assert folder.out.stat().st_mode & 0o777 == 0o600


def test_a_stop_among_mended_lines_keeps_the_old_answers_and_the_new(folder):
    folder.write(BAD, 2, BAD, 4)
    folder.score()
    folder.write(1, 2, 3, 4)
    folder.mock.fault = lambda state: state == "3" and (402, {"error": "spent"})
    assert folder.score().returncode == 1
    assert folder.outcomes() == [1, 2, "INVALID_ARGUMENT", 4]


@pytest.mark.parametrize(
    ("after", "flags", "phrase"),
    [
        ([1, 9, 3], [], "as line 2 is not on line 2"),
        ([1, line(2, id="x"), 3], [], "as line 2 is not on line 2"),
        ([1, BAD, 3], [], "as line 2 is not on line 2"),
        ([9, 1, 2, 3], [], "belongs to another"),
        ([1, 2], [], "as line 3 is no longer in the input"),
        ([1, 2, 3, 4], ["--orders=2"], "with --orders 1, not 2"),
        ([1, 2, 3, 4], ["--model=other"], "the model 'm', and this command asks 'other'"),
        ([1, line(2, model="other"), 3], [], "this command asks 'other'"),
    ],
)
def test_an_output_of_other_requests_is_refused_and_left_as_it_is(folder, after, flags, phrase):
    folder.write(1, 2, 3)
    folder.score()
    folder.out.write_bytes(before := folder.out.read_bytes() + b'{"line":4,')
    folder.write(*after)
    assert_refused(folder.score(*flags), phrase, "left as it is")
    assert (folder.out.read_bytes(), folder.mock.asked) == (before, [])


@pytest.mark.parametrize("change", ["model", "revision", "answering"])
def test_a_scorer_that_now_has_another_model_adds_nothing(folder, change):
    folder.write(1)
    folder.score()
    folder.write(1, 2)
    setattr(folder.mock, change, "newer")
    assert_refused(folder.score(), "newer'", "left as it is")
    assert folder.outcomes() == [1]


@pytest.mark.parametrize("model", ["m", "other"])
def test_a_line_that_the_default_model_refused_is_put_to_one_that_is_named(folder, model):
    folder.write(1)
    folder.mock.fault = lambda state: (422, {"error": "not made for this"})
    folder.score()
    folder.mock.fault = lambda state: None
    assert (folder.score("--model", model).returncode, folder.outcomes()) == (0, [1])


@pytest.mark.parametrize(
    "content", ["notes\n", line(1), '{"id": 1, "state"', '{"line":1,"id":1}\n', '{"line":\n{}\n']
)
def test_a_file_that_is_not_our_output_is_left_as_it_is(folder, content):
    folder.write(1)
    folder.out.write_text(content)
    assert_refused(folder.score(), "line 1 of", "is no result")
    assert folder.out.read_text() == content


def test_the_input_and_an_output_that_is_being_written_are_refused(folder):
    folder.write(1)
    with locked(folder.out):
        assert_refused(folder.score(), "another command is writing")
    folder.out.symlink_to(folder.file)
    assert_refused(folder.score(), "is the input")


@pytest.mark.parametrize(("text", "phrase"), [("\n", "no requests"), ("[\n]", "a JSON array")])
def test_a_file_without_requests_leaves_no_output(folder, text, phrase):
    folder.write(text)
    assert_refused(folder.score(), phrase)
    assert not folder.out.exists()


def test_an_output_that_is_cut_anywhere_or_saved_by_an_editor_is_made_whole(folder):
    folder.write(1, BAD, line(3, id="é"), 4)
    folder.score()
    whole = folder.out.read_bytes()
    third, fourth = whole.index(b'{"line":3'), whole.index(b'{"line":4')
    cuts = {0: [1, 3, 4], 3: [1, 3, 4], third - 1: [3, 4], whole.index(b"\xa9"): [3, 4]}
    cuts |= {fourth - 2: [3, 4], fourth - 1: [4], fourth: [4]}
    forms = {whole[:at]: asked for at, asked in cuts.items()}
    forms[whole[:fourth] + b"\0" * 99] = [4]
    forms[whole[:fourth].decode().replace("\n", "\r\n\r\n").encode("utf-16")] = [4]
    forms[whole[:third] + whole[fourth:]] = [3]
    for content, asked in forms.items():
        folder.out.write_bytes(content)
        folder.score()
        assert (folder.out.read_bytes(), sorted(folder.mock.asked)) == (whole, asked)


def test_a_pipe_is_resumed_too(folder):
    for numbers in ([1, BAD], [1, 2, 3]):
        invoke("score", "-", *folder.command[2:], input="\n".join(lines(*numbers)))
    assert (folder.outcomes(), sorted(folder.mock.asked)) == ([1, 2, 3], [1, 2, 3])


@pytest.mark.parametrize(("code", "status"), [(401, 2), (402, 1), (500, 1), (503, 1), (200, 1)])
def test_a_scorer_that_fails_stops_the_command_with_no_error_written(folder, code, status):
    folder.write(1, 2, 3)
    folder.mock.fault = lambda state: state != "1" and (code, {"error": "no"})
    assert_refused(folder.score("--wait=0"), "same command goes on", status=status)
    assert folder.outcomes() == [1]
    folder.mock.fault = lambda state: None
    assert (folder.score().returncode, folder.outcomes()) == (0, [1, 2, 3])
    assert [len(ids) for ids in folder.mock.ids.values()] == [1, 1, 1]


def test_a_scorer_that_is_away_is_waited_for(folder):
    folder.write(1)
    folder.mock.fault = lambda state: len(folder.mock.asked) < 2 and (500, {"error": "broken"})
    result = folder.score()
    assert (result.returncode, folder.outcomes()) == (0, [1])
    assert "Waiting up to 600 s" in result.stderr


def test_a_wrong_address_or_model_writes_nothing(folder):
    folder.write(1)
    assert_refused(folder.score("--model=absent"), "unknown model absent")
    nowhere = f"http://127.0.0.1:{free_port()}"
    assert_refused(invoke(*folder.command[:-1], nowhere), "no scorer at", status=1)
    assert not folder.out.exists()


def test_a_line_on_which_the_model_fails_gets_an_error_and_is_asked_again_next_time(folder):
    folder.write(1, 2, 3)
    folder.mock.fault = lambda state: state == "2" and (500, {"error": "crashed"})
    first = folder.score()
    assert (first.returncode, "crashed" in first.stderr) == (1, True)
    assert folder.outcomes() == [1, "INTERNAL", 3]
    folder.mock.fault = lambda state: None
    assert (folder.score().returncode, folder.mock.asked) == (0, [2])


def test_an_unknown_model_in_one_line_is_that_lines_error(folder):
    folder.write(line(1, model="typo"), 2)
    assert (folder.score().returncode, folder.outcomes()) == (2, ["NOT_FOUND", 2])


def test_a_model_that_only_a_line_names_is_not_downloaded(folder):
    folder.write(line(1, model="owner/large"))
    assert_refused(invoke(*folder.command[:4]), "line 1 of", "starts no download")


def test_the_lines_of_one_run_are_asked_of_several_scorers_at_once(folder):
    folder.write(1, 2)
    with mock_server() as other:
        both = lambda state: not wait_until(lambda: len(folder.mock.asked + other.asked) > 1)  # noqa: E731
        folder.mock.fault = other.fault = both
        assert folder.score("--scorer", other.address, "--run=mine").returncode == 0
    assert (len(folder.mock.asked), len(other.asked)) == (1, 1)


def test_a_real_scorer_bills_once_what_is_asked_again(tmp_path, example_server):
    request = json.loads((ROOT / "examples/gold-decision.json").read_text())
    (file := tmp_path / "in.jsonl").write_text(f"{json.dumps(request)}\n" * 3)
    out = tmp_path / "out.jsonl"
    command = ["score", file, "--out", out, "--scorer", example_server.address, "--orders=2"]
    invoke(*command, "--run=bulk")
    out.write_bytes(out.read_bytes()[:-9])
    totals = json.loads(invoke(*command, "--run=bulk", "--json").stdout)
    row = ledger_rows(example_server, "")["bulk"]
    assert (row.requests, row.billed_tokens) == (4, totals["billed_tokens"])


def test_a_full_disk_is_named_and_the_same_command_goes_on(folder):
    folder.write(*range(20))
    result = tallgrass(
        *folder.command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    )
    assert_refused(result, "cannot write", "same command goes on", status=1)
    assert (folder.score().returncode, folder.outcomes()) == (0, list(range(20)))


def test_ctrl_c_ends_it_while_the_scorer_and_the_pipe_are_silent(folder):
    go_on = Event()
    folder.mock.fault = lambda state: state == "2" and not go_on.wait(120)
    command = [COMMAND, "score", "-", *folder.command[2:]]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=ENVIRONMENT, **pipes) as process:
        print(line(1), line(2), sep="\n", file=process.stdin, flush=True)
        wait_until(lambda: 2 in folder.mock.asked and folder.out.exists() and folder.results())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "Traceback" not in process.stderr.read()
    go_on.set()
    assert folder.outcomes() == [1]


@pytest.mark.timeout(900)
def test_many_lines_go_through_a_kill_in_flat_memory_with_none_lost_or_doubled(folder, full_size):
    count = 100_000 if full_size else 600
    folder.write(*range(count))
    mock, killed = folder.mock, Event()
    mock.fault = lambda state: state == str(count // 2) and not killed.wait(600)
    memory = []

    def watch(process, until):
        while process.poll() is None and not until():
            if len(mock.asked) > count // 10:
                memory.append(psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.05)

    with subprocess.Popen([COMMAND, *folder.command], env=ENVIRONMENT) as process:
        watch(process, lambda: len(mock.asked) > count // 2 + 4)
        process.kill()
    killed.set()
    folder.out.write_bytes(kept := folder.out.read_bytes()[:-50])
    with subprocess.Popen([COMMAND, *folder.command], env=ENVIRONMENT) as process:
        watch(process, lambda: False)
    assert (process.returncode, folder.outcomes()) == (0, list(range(count)))
    twice = [number for number, times in Counter(mock.asked).items() if times > 1]
    assert min(twice) == kept.count(b"\n")
    assert len(twice) <= 4 * 8 + 1
    assert {len(ids) for ids in mock.ids.values()} == {1}
    assert len(set.union(*mock.ids.values())) == count
    least, most = memory[0] / 1e6, max(memory) / 1e6
    print(f"{count:,} lines, {len(twice)} asked again, {least:.0f} to {most:.0f} MB")
    assert most < least + 8


def test_an_output_that_is_standard_output_gets_only_the_results(tmp_path):
    with mock_server() as mock:
        (folder := Folder(tmp_path, mock)).write(1, 2)
        command = [COMMAND, "score", folder.file, "--out", "/dev/stdout", "--scorer", mock.address]
        with folder.out.open("wb") as redirected:
            subprocess.run(command, stdout=redirected, env=ENVIRONMENT, check=True, timeout=60)
    assert folder.outcomes() == [1, 2]
