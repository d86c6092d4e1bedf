"""The report of a game that brings no section of its own."""

import json

import pytest

from tallgrass.runs.reader import find_runs
from tallgrass_harness import Decision, Option, Outcome, play
from tallgrass_harness.report.build import make_report, print_report
from tests.support.processes import assert_refused, invoke
from tests.support.runs import edit_setting, read_json

ODD = "<script>x</script>"


class Mine:
    """Ends as it is told to after four decisions. In the first, a rule overrules the player."""

    def __init__(self, outcome="won", parameters=None, **numbers):
        self.outcome, self.parameters, self.numbers, self.turn = outcome, parameters, numbers, 0

    def next(self):
        if self.turn == 4:
            return Outcome(self.outcome)
        options = [Option("Left", None, 0), Option("Right", None, 1)]
        barred = {} if self.turn else {"Left": "no way", "Right": "no way"}
        return Decision("move", {"turn": self.turn}, "Where?", options, set_aside=barred)

    def act(self, option):
        self.turn += 1

    def details(self):
        return {"parameters": self.parameters} if self.parameters else {}

    def summary(self):
        return self.numbers


def played(out, *games, **options):
    return [play(game, "random", seed=n, out=out, **options) for n, game in enumerate(games)]


def report(folder):
    return json.loads(invoke("report", folder, "--json").stdout)


def printed(folder):
    return " ".join(invoke("report", folder).stdout.split())


@pytest.fixture
def batch(tmp_path):
    games = (
        Mine(score=10, flag=True),
        Mine(score=20, bonus=1),
        Mine("lost", score=3),
        Mine(score=99),
    )
    *_, killed = played(tmp_path, *games)
    (killed.path / "summary.json").unlink()
    return tmp_path


def test_each_figure_with_a_killed_game_as_not_won(batch):
    found = report(batch)
    assert (found["gold"], found["showdown"], found["experiments"]) == ([], [], [])
    [group] = found["mine"]
    assert group["outcomes"] == {"won": 2, "lost": 1, "interrupted": 1}
    assert (group["games"], group["finished"], group["without_summary"]) == (4, 2, 1)
    assert group["finish_interval"] == pytest.approx([0.15, 0.85], abs=1e-3)
    assert (group["decisions"], group["decisions_by_kind"]) == (16, {"move": 16})
    assert group["means"] == {
        "score": {"games": 3, "mean": 11, "interval": pytest.approx([-10.22, 32.22], abs=0.01)},
        "bonus": {"games": 1, "mean": 1, "interval": None},
    }
    assert (group["rule_share"], group["billed_tokens"], group["cost_usd"]) == (0.25, 0, None)


def test_the_text_and_the_page_say_the_same(batch):
    text = " ".join(invoke("report", batch, "--html", batch / "page.html").stdout.split())
    for phrase in (
        "random (no model) in Mine",
        "Won 2 of 4: 50% (95% interval 15% to 85%).",
        "-10.2 to 32.2",
        "aside in 25.0% of them",
        "1 killed or still being played",
    ):
        assert phrase in text
        assert phrase in (batch / "page.html").read_text("utf-8")


def test_the_end_of_a_batch_is_a_few_sentences(batch, capsys):
    print_report(make_report(find_runs([batch])), brief=True)
    lines = capsys.readouterr().out.strip().splitlines()
    assert "  A game took 4 decisions on average, and ended with " in lines[3]
    assert "score 11" in lines[3]
    assert len(lines) < 10


def test_a_models_tokens_and_cost_are_given_for_a_game(tmp_path):
    for run, usd in zip(played(tmp_path, Mine(), Mine()), (0.5, 1.5), strict=True):
        summary = read_json(run.path / "summary.json") | {"billed_tokens": 10**7, "cost_usd": usd}
        (run.path / "summary.json").write_text(json.dumps(summary))
    assert "10,000,000 billed tokens: $1.00 of GPU time, or $0.42 at $0.042" in printed(tmp_path)


@pytest.mark.parametrize(
    ("details", "name"),
    [
        ({"parameters": {"size": 9, "hard": True}}, "size"),
        ({"parameters": {"size": [3], "hard": True}}, "size"),
        ({"settings": {"noise": 0.1}}, "noise"),
        ({"settings": {"fixed_noise": 0.1}}, "fixed noise"),
        ({"scorer": "reference"}, "player"),
        ({"versions": {"tallgrass": "9", "scorer": "1"}}, "tallgrass version"),
    ],
)
def test_games_that_differ_are_kept_apart_and_the_report_says_in_what(tmp_path, details, name):
    alike = {"size": 3, "hard": True}, {"hard": True, "size": 3}, {"size": 3, "hard": True}
    runs = played(tmp_path, *(Mine(parameters=one) for one in alike))
    for run in runs:
        edit_setting(run.path, versions={"tallgrass": "1", "scorer": "1"})
    edit_setting(runs[0].path, **details)
    assert sorted(group["games"] for group in report(tmp_path)["mine"]) == [1, 2]
    assert f"kept in 2 groups, since they differ in: {name}." in printed(tmp_path)


def test_a_game_named_experiments_leaves_that_key_to_the_experiments(tmp_path):
    played(tmp_path, Mine("finished"), name="experiments")
    found = report(tmp_path)
    assert (found["experiments"], found["game:experiments"][0]["finished"]) == ([], 1)


def test_a_games_odd_fields_stay_text_and_break_no_mean(tmp_path):
    games = [Mine(parameters=[ODD], **{ODD: n, "hash": 10**400 + n}) for n in (1, 2)]
    played(tmp_path, *games)
    assert invoke("report", tmp_path, "--html", page := tmp_path / "page.html").returncode == 0
    assert page.read_text("utf-8").count("&lt;script&gt;") == 2
    assert list(report(tmp_path)["mine"][0]["means"]) == [ODD]


def test_a_link_among_the_runs_is_replaced_by_the_page_and_not_followed(tmp_path):
    [run] = played(tmp_path / "runs", Mine())
    (outside := tmp_path / "notes").write_text("mine")
    (page := run.path / "page.html").symlink_to(outside)
    assert invoke("report", run.path, "--html", page).returncode == 0
    assert (outside.read_text(), page.is_symlink()) == ("mine", False)
    assert_refused(invoke("report", run.path, "--html", run.path / "run.json"), "overwrite")


def experiment(out, pairs):
    """For each pair, A's game and B's, which began at one run's start."""
    for seed, games in enumerate(pairs):
        for variant, game in zip("ab", games, strict=True):
            run = play(game, "random", seed=seed, out=out)
            setup = {"scorer": "random", "settings": {}}
            edit_setting(
                run.path,
                branched_from={"run_id": "source", "after": 0},
                experiment={"id": "trial", "variant": variant, "before": {}, **setup},
                resumes=[setup | {"models": [], "versions": {"mine": "1"}, "after": 0}],
            )
    return report(out)


def test_an_experiment_compares_the_games_own_numbers_over_games_won_and_lost(tmp_path):
    pairs = [(Mine("lost", score=n), Mine(score=n + 3 + n % 2)) for n in range(6)]
    found = experiment(tmp_path, pairs)
    [trial] = found["experiments"]
    assert "mine" not in found
    assert (trial["game"], trial["better"], trial["better_by"]) == ("mine", "b", "finished")
    assert [trial["differences"]["score"][key] for key in ("pairs", "difference")] == [6, 3.5]
    assert (trial["pairs"][1]["a"]["score"], trial["pairs"][1]["from"]) == (1, "source")
    assert "With B, the mean of score is higher by 3.50." in printed(tmp_path)


def test_an_experiment_claims_no_difference_that_chance_could_give(tmp_path):
    experiment(tmp_path, [(Mine(score=1), Mine(score=n % 2 * 2)) for n in range(6)])
    assert "No clear difference in how often" in (text := printed(tmp_path))
    assert "With B" not in text
