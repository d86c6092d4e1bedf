"""What games tell a real scorer of their progress."""

from contextlib import closing
from functools import partial
from threading import Event

import pytest

from tallgrass import Client, Overloaded, Unavailable
from tallgrass.pool.pool import Pool
from tallgrass.runs.reader import REPORTED, find_runs
from tallgrass.runs.records import Settings
from tallgrass_harness import play
from tallgrass_harness.runner import progress_sender
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runner.jobs import new_jobs, resumed_job
from tests.support.battles import PLAIN
from tests.support.crashing import climb_again
from tests.support.priced import ledger_rows
from tests.support.processes import invoke, wait_until
from tests.support.runs import CLIMB, Climb
from tests.support.system_one import even_reply, other_server


def told(server, run):
    row = ledger_rows(server, run.details.settings.batch_id)[run.details.run_id]
    return row.decisions, row.badges


def lose_reports(patch):
    def report(*arguments):
        raise Unavailable("it is gone")

    patch.setattr(Pool, "report", report)


def climb(out, scorer, games=1, game=partial(Climb, top=30), **settings):  # noqa: B008
    batch = Batch(1, timeout=60)
    batch.play(new_jobs(CLIMB, [game], range(games), scorer, Settings(**settings), out))
    return batch.runs


def resume(run, scorer=None):
    batch = Batch(1, timeout=60)
    batch.play([resumed_job(run, CLIMB, climb_again, scorer, {})])
    return batch.runs[0]


def test_play_reports_through_the_callers_client_unless_told_not_to(priced, tmp_path):
    options = {"out": tmp_path, "name": "steps"}

    class Steps(Climb):
        def act(self, option):
            super().act(option)

    with closing(Client(priced.http)) as client:
        run = play(Steps(1, 30), client, **options)
        quiet = play(Steps(1, 30), client, send_progress=False, **options)
    assert told(priced, run) == (run.summary.decisions, 3)
    assert not any(told(priced, quiet))
    assert not (run.path / REPORTED).exists()


def test_what_a_scorer_never_got_is_sent_once_when_the_run_is_resumed(priced, tmp_path):
    class Watched(Climb):
        steps = 0

        def act(self, option):
            self.steps += 1
            if self.steps == 5:
                wait_until(lambda: '"decisions":4' in next(tmp_path.glob("*/.r*.json")).read_text())
                lose_reports(patch)
            return super().act(option)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(progress_sender, "_EVERY_SECONDS", 0.01)
        [part] = climb(tmp_path, priced.address, game=partial(Watched, top=30), max_decisions=12)
    assert told(priced, part)[0] == 4
    run = resume(part)
    assert told(priced, run) == (run.summary.decisions, 3)


def test_what_a_local_player_decided_is_not_reported(priced, tmp_path, capsys):
    [part] = climb(tmp_path, "random", max_decisions=12)
    assert capsys.readouterr().err == ""
    run = resume(part, priced.address)
    assert told(priced, run) == (run.summary.decisions - 12, 3 - part.summary.badges)


@pytest.mark.usefixtures("shared_simulator")
def test_resume_sends_the_last_reports_of_games_that_have_ended(priced, tmp_path):
    command = ["play", "showdown", *PLAIN, f"--scorer={priced.address}", "--max-decisions=3"]
    with pytest.MonkeyPatch.context() as patch:
        lose_reports(patch)
        assert not invoke(*command, f"--out={tmp_path}").returncode
    [run] = find_runs([tmp_path])
    for flags, decisions in (["--no-send-progress"], 0), (["--send-progress"], 3), ([], 3):
        assert not invoke("resume", tmp_path, *flags).returncode
        assert told(priced, run)[0] == decisions


def test_a_scorer_that_never_takes_the_last_report_does_not_hold_up_the_end(
    priced, tmp_path, monkeypatch
):
    over = Event()
    monkeypatch.setattr(Pool, "report", lambda *arguments: over.wait())
    monkeypatch.setattr(progress_sender, "_EXIT_SECONDS", 0.1)
    [run] = climb(tmp_path, priced.address, max_decisions=1)
    assert (run.path / REPORTED).exists()
    over.set()


def test_the_last_reports_wait_out_a_rate(priced, tmp_path, monkeypatch):
    refusals, report = [True, False, True, True], Pool.report

    def limited(*arguments):
        if refusals and refusals.pop():
            raise Overloaded("over its rate", 0.01)
        report(*arguments)

    monkeypatch.setattr(Pool, "report", limited)
    monkeypatch.setattr(progress_sender, "_EVERY_SECONDS", 600)
    runs = climb(tmp_path, priced.address, 3, max_decisions=2)
    assert [told(priced, run)[0] for run in runs] == [2] * 3


@pytest.mark.parametrize("engine", ["", "torch"])
def test_a_server_that_takes_no_reports_causes_no_warning(tmp_path, capsys, engine):
    paths = []

    def respond(path, headers, body):
        paths.append(path)
        if path == "/v1/models":
            return 200, {"models": [{"name": "other", "engine": engine}]}
        return (200, even_reply(body)) if path == "/v1/systemone" else (404, b"")

    with other_server(respond) as address:
        [run] = climb(tmp_path, address, max_decisions=2)
    assert (run.outcome, capsys.readouterr().err) == ("limit", "")
    assert ("/v1/progress" in paths) == bool(engine)
