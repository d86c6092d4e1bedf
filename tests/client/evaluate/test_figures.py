"""The figures equal scikit-learn's and SciPy's, and their intervals hold the truth."""

import math
import random

import numpy as np
import pytest
from scipy import stats
from sklearn import calibration, metrics

from tallgrass.evaluate import estimates
from tests.support.evaluations import evaluate, mock

NAMES = ["0", "1", "2", "3"]
QUESTIONS = {
    "choice": {"type": "choice", "criteria": dict.fromkeys(NAMES)},
    "noul": {"type": "noul"},
    "score": {"type": "score", "criteria": ["low", "fair", "high", "top"]},
}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Random answers of each type with their true labels, and what `eval` makes of them."""
    chance, lines, data = np.random.default_rng(1), [], {}
    for kind, question in QUESTIONS.items():
        size = 2 if kind == "noul" else 4
        rows = chance.dirichlet([0.5] * size, 60)
        labels = [int(chance.choice(size, p=row / 2 + 0.5 / size)) for row in rows]
        rows[0], labels[0] = np.eye(size)[0], 1
        data[kind] = np.array(labels), rows
        lines += [
            {
                "state": {"p": row.tolist()},
                "questions": {"q": question},
                "expected": {"q": label},
                "tags": [f"of {kind}"],
            }
            for row, label in zip(rows, labels, strict=True)
        ]
    with mock(model=lambda state, names: state["p"]) as server:
        folder = tmp_path_factory.mktemp("drawn")
        return data, evaluate(folder, lines, server.address, "--no-flips")


@pytest.mark.parametrize("kind", QUESTIONS)
def test_each_figure_equals_scikit_learns(drawn, kind):
    (labels, rows), got = drawn[0][kind], drawn[1]["by_type"][kind]
    right, tops = rows.argmax(1) == labels, rows.max(1)
    accuracies, means = calibration.calibration_curve(right, tops, n_bins=10)
    counts = np.histogram(tops, 10, (0, 1))[0]
    assert [got[name] for name in ("accuracy", "brier", "log_loss", "calibration_error")] == (
        pytest.approx(
            [
                metrics.accuracy_score(labels, rows.argmax(1)),
                metrics.brier_score_loss(labels, rows, scale_by_half=False),
                metrics.log_loss(labels, rows),
                np.average(abs(accuracies - means), weights=counts[counts > 0]),
            ]
        )
    )
    assert drawn[1]["by_tag"][f"of {kind}"] == got


def test_the_figures_and_intervals_of_all_questions_equal_scipys(drawn):
    data, got = drawn[0].values(), drawn[1]["all"]
    right = np.concatenate([rows.argmax(1) == labels for labels, rows in data])
    briers = np.concatenate([((r - np.eye(r.shape[1])[y]) ** 2).sum(1) for y, r in data])
    wilson = stats.binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    assert [got["accuracy"], got["brier"]] == pytest.approx([right.mean(), briers.mean()])
    assert got["accuracy_interval"] == pytest.approx(list(wilson))
    assert got["brier_interval"] == pytest.approx(
        stats.ttest_1samp(briers, 0).confidence_interval()
    )
    assert got["flip_rate"] is None


def test_the_reliability_diagram_equals_scikit_learns(drawn):
    right = np.concatenate([rows.argmax(1) == labels for labels, rows in drawn[0].values()])
    tops = np.concatenate([rows.max(1) for _, rows in drawn[0].values()])
    accuracies, means = calibration.calibration_curve(right, tops, n_bins=10)
    assert [one["accuracy"] for one in drawn[1]["reliability"]] == pytest.approx(accuracies)
    assert [one["probability"] for one in drawn[1]["reliability"]] == pytest.approx(means)


def test_a_paired_interval_is_near_scipys_bootstrap():
    pairs = [(True, False)] * 90 + [(False, True)] * 40 + [(True, True)] * 370
    differences = [a - b for a, b in pairs]
    theirs = stats.bootstrap([differences], np.mean, n_resamples=3000, rng=0).confidence_interval
    ours = estimates.gain([[pair] for pair in pairs])
    assert ours.value == pytest.approx(0.1)
    assert ours.interval == pytest.approx(theirs, abs=0.004)


@pytest.mark.parametrize(
    ("estimate", "draw"),
    [
        (estimates.share, lambda chance: chance.random() < 0.7),
        (estimates.share, lambda chance: True),
        (estimates.mean, lambda chance: chance.random()),
        (estimates.gain, lambda chance: (chance.random() < 0.7, chance.random() < 0.6)),
        (
            lambda requests: estimates.calibration_error(requests, 0),
            lambda chance: (chance.random(), chance.random() < 0.6),
        ),
    ],
)
def test_asking_each_question_five_times_in_its_request_narrows_no_interval(estimate, draw):
    chance = random.Random(0)
    values = [draw(chance) for _ in range(40)]
    once, often = (estimate([[value] * times for value in values]) for times in (1, 5))
    assert [often.value, *often.interval] == pytest.approx([once.value, *once.interval])


def test_the_interval_of_accuracy_holds_the_truth_when_a_requests_questions_are_alike():
    chance, held = random.Random(0), 0
    for _ in range(400):
        eases = [chance.betavariate(0.8, 0.2) for _ in range(60)]
        requests = [[chance.random() < p for _ in range(chance.randint(1, 8))] for p in eases]
        low, high = estimates.share(requests).interval
        held += low <= 0.8 <= high
    assert 0.92 <= held / 400 <= 0.98


@pytest.mark.parametrize("gap", [0, 0.2])
def test_the_interval_of_calibration_error_holds_the_truth(gap, full_size):
    chance, held, trials = random.Random(0), 0, 400 if full_size else 8
    for seed in range(trials):
        tops = [chance.uniform(0.3, 1) for _ in range(300)]
        forecasts = [[(top, chance.random() < top - gap)] for top in tops]
        low, high = estimates.calibration_error(forecasts, seed).interval
        held += low <= gap <= high
        assert high - low < 0.25
    assert held >= math.floor(0.93 * trials)


def test_the_same_seed_gives_the_same_interval():
    forecasts = [[(n / 50, n % 3 > 0)] for n in range(50)]
    first, again, other = (estimates.calibration_error(forecasts, seed) for seed in (1, 1, 2))
    assert first == again != other
