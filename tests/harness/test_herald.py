from threading import Event

from tallgrass._progress import ProgressReport
from tallgrass_harness.herald import Herald
from tallgrass_harness.jobs import new_jobs
from tallgrass_harness.loop import Settings
from tallgrass_harness.players.random import RandomPlayer
from tests.support.processes import free_port
from tests.support.runs import Climb


def test_a_game_tells_each_decision_and_badge_once_and_then_its_outcome(tmp_path):
    told, settings = [], Settings(batch_id="b")
    [job] = new_jobs("climb", [lambda seed: Climb(seed, 30)], [1], "random", settings, tmp_path)
    with job.open(RandomPlayer(1), Event()) as run:
        run.play(Event(), lambda line, where: None, told.append)
    summary = run.stored.summary
    assert {(report.run_id, report.batch_id) for report in told} == {(summary["run_id"], "b")}
    assert sum(report.new_decisions for report in told) == summary["decisions"]
    assert sum(report.new_badges for report in told) == 3
    assert [report.outcome for report in told] == [""] * summary["decisions"] + ["finished"]


def test_what_cannot_be_sent_is_kept_and_added_up():
    with Herald(f"grpc://127.0.0.1:{free_port()}") as herald:
        herald.tell(ProgressReport("run", "", 2, 1))
        herald.tell(ProgressReport("run", "", 3, 0, "stuck"))
    assert herald._waiting == {"run": ProgressReport("run", "", 5, 1, "stuck")}
