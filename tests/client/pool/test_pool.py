"""The clients over several scorers, which fail on cue."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Barrier, Event

import pytest

import tallgrass
from tallgrass import AsyncClient, Choice, Client, InputError, Request
from tallgrass.pool import member, router
from tallgrass.pool.placement import Placement
from tallgrass.pool.pool import Pool
from tallgrass.protocol.progress import ProgressReport
from tallgrass.transport.credentials import Credentials
from tests.support.processes import free_port, wait_until
from tests.support.system_one import even_reply, other_server

MODEL = {"name": "m", "revision": "1"}
AWAY, FULL, SPENT = 503, 529, 402


class Fake:
    """`fault` is a status for every call, or "silent". A full queue still lists its models."""

    def __init__(self):
        self.models, self.fault, self.price = [MODEL, {"name": "n"}], None, 1
        self.over, self.before_scoring, self.listed = Event(), lambda: None, 0
        self.reports = 0

    def __call__(self, path, headers, body):
        self.reports += path == "/v1/progress"
        if self.fault == "silent":
            self.over.wait()
        elif self.fault == AWAY or (self.fault and body):
            return self.fault, {"error": "its own words"}
        if body is None:
            self.listed += 1
            return 200, {"models": self.models, "gpu_hour_price": self.price}
        if path == "/v1/progress":
            return 200, {}
        self.before_scoring()
        return 200, even_reply(body)


@pytest.fixture
def fakes(monkeypatch):
    monkeypatch.setattr(router, "CHECK_SECONDS", 0.05)
    with ExitStack() as stack:
        made = {stack.enter_context(other_server(fake)): fake for fake in (Fake(), Fake())}
        yield made
        for fake in made.values():
            fake.over.set()


@pytest.fixture(params=["Client", "AsyncClient"])
def ask(request, fakes):
    """From a run id to who answered."""

    def question(run):
        return Request("state", {"q": Choice(["a", "b"])}, run_id=run)

    if request.param == "Client":
        with Client(list(fakes), retries=0) as client:
            yield lambda run: client.score(question(run)).scorer
    else:
        with asyncio.Runner() as loop:
            client = AsyncClient(list(fakes), retries=0)
            yield lambda run: loop.run(client.score(question(run))).scorer
            loop.run(client.close())


def test_runs_are_spread_evenly_and_each_stays(ask, fakes):
    first = [ask(str(run)) for run in range(8)]
    assert Counter(first) == dict.fromkeys(fakes, 4)
    assert [ask(str(run)) for run in reversed(range(8))] == first[::-1]


@pytest.mark.parametrize("fault", [AWAY, SPENT])
def test_a_run_moves_when_its_scorer_fails_and_only_new_runs_come_back(ask, fakes, fault, caplog):
    fakes[lost := ask("run")].fault = fault
    assert lost not in {ask(run) for run in ("run", "second", "third", "run")}
    fakes[lost].fault = None
    new = iter(range(10_000))
    wait_until(lambda: ask(f"new {next(new)}") == lost)
    assert ask("run") != lost
    assert caplog.messages == [
        f"Going on without {lost}: its own words",
        f"The scorer at {lost} is back",
    ]


def test_a_call_to_a_scorer_that_has_gone_silent_moves(ask, fakes, monkeypatch, caplog):
    fakes[lost := ask("run")].fault = "silent"
    monkeypatch.setattr(member, "CHECK_TIMEOUT", 0.3)
    assert ask("run") != lost
    assert "gone silent" in caplog.text


def test_a_report_follows_its_run_and_is_not_left_with_a_silent_scorer(fakes, monkeypatch):
    monkeypatch.setattr(router, "REPORT_FRESH_SECONDS", 0)
    with closing(Pool(list(fakes), Credentials("", ""), 60)) as pool:
        own = fakes[pool.score(Request("", {"q": Choice(["a", "b"])}, run_id="run"), 60).scorer]
        pool.report(ProgressReport("run"), 60)
        own.fault = "silent"
        monkeypatch.setattr(member, "CHECK_TIMEOUT", 0.3)
        pool.report(ProgressReport("run"), 60)
    assert [fake.reports for fake in fakes.values()] == [1, 1]


def test_a_lone_scorer_that_is_silent_is_sent_a_report_only_once(fakes):
    address, silent = next(iter(fakes.items()))
    silent.fault = "silent"
    with closing(Pool(address, Credentials("", ""), 60)) as pool:
        for _ in range(3):
            with pytest.raises(tallgrass.ScorerError):
                pool.report(ProgressReport("run"), 0.1)
    assert wait_until(lambda: silent.reports) == 1


def test_a_slow_answer_is_waited_for(ask, fakes):
    slow = fakes[own := ask("run")]
    checks = slow.listed + 3
    slow.before_scoring = lambda: wait_until(lambda: slow.listed >= checks)
    assert ask("run") == own


def test_a_full_queue_sends_a_new_run_on_and_an_old_one_only_after_a_while(ask, fakes, monkeypatch):
    full, other = ask("old"), ask("patient")
    fakes[full].fault = FULL
    assert {ask("new 1"), ask("new 2")} == {other}
    monkeypatch.setattr(router, "STAY_SECONDS", 0)
    assert ask("old") == other
    fakes[full].fault, fakes[other].fault = None, FULL
    monkeypatch.setattr(router, "STAY_SECONDS", 600)
    with pytest.raises(tallgrass.Overloaded):
        ask("patient")


@pytest.mark.parametrize(
    ("faults", "kind"),
    [
        ((AWAY, SPENT), tallgrass.Unavailable),
        ((SPENT, SPENT), tallgrass.BudgetSpent),
        ((AWAY, FULL), tallgrass.Overloaded),
    ],
)
def test_when_all_fail_the_error_says_whether_to_wait(ask, fakes, faults, kind):
    for fake, fault in zip(fakes.values(), faults, strict=True):
        fake.fault = fault
    with pytest.raises(tallgrass.ScorerError) as caught:
        ask("run")
    assert caught.type is kind
    for fake in fakes.values():
        fake.fault = None
    assert ask("run") in fakes


@pytest.mark.parametrize(
    ("models", "phrase"),
    [
        ([MODEL], "'m' and 'n'"),
        ([{"name": "n"}, MODEL], "the default is"),
        ([MODEL | {"revision": "2"}, {"name": "n"}], "the revision of 'm' is"),
        ([MODEL, {"name": "n", "max_options": 9}], "the max_options of 'n' is"),
    ],
)
def test_scorers_with_different_models_are_refused(fakes, models, phrase):
    next(iter(fakes.values())).models = models
    with Client(list(fakes)) as client, pytest.raises(InputError, match=phrase):
        client.choose("state", ["a", "b"])


@pytest.mark.parametrize("was_down", [True, False])
def test_other_models_are_refused_on_a_move_too(ask, fakes, was_down, monkeypatch):
    monkeypatch.setattr(router, "FRESH_SECONDS", 0)
    next(iter(fakes.values())).fault = AWAY if was_down else None
    own = fakes[ask("run")]
    [other] = set(fakes.values()) - {own}
    other.models, other.fault, own.fault = [{"name": "another"}], None, AWAY
    for _ in range(2):
        with pytest.raises((InputError, tallgrass.Unavailable)) as caught:
            ask("run")
    assert caught.type is InputError
    assert "host different models" in str(caught.value)


def test_one_that_is_down_at_the_start_is_told_of_once(fakes, caplog):
    dead = f"grpc://127.0.0.1:{free_port()}"
    with Client([dead, *fakes], retries=0) as client:
        for _ in range(3):
            assert client.info().models[0].name == "m"
            client.choose("state", ["a", "b"])
    [said] = caplog.messages
    assert said.startswith(f"Going on without {dead}")


def test_requests_of_no_run_stay_with_one_scorer_unless_they_overlap(fakes):
    with Client(list(fakes)) as client, ThreadPoolExecutor(4) as pool:

        def ask(_):
            return client.score(Request("state", {"q": Choice(["a", "b"])})).scorer

        assert len(set(map(ask, range(4)))) == 1
        together = Barrier(4)
        for fake in fakes.values():
            fake.before_scoring = together.wait
        assert Counter(pool.map(ask, range(4))) == dict.fromkeys(fakes, 2)


def test_they_have_a_price_only_if_each_has(fakes):
    with Client(list(fakes)) as client:
        assert client.info().gpu_hour_price == 1
    list(fakes.values())[1].price = None
    with Client(list(fakes)) as client:
        assert client.info().gpu_hour_price is None


def test_a_new_run_takes_the_place_of_one_that_has_ended():
    placement = Placement(both := ["a", "b"])
    long, short = (placement.place(run, both, 0) for run in ("long", "short"))
    long.asked = short.asked = 0
    placement.release("short")
    assert placement.place("next", both, 1).address == short.address != long.address


def test_the_environment_can_name_several_and_one_named_twice_counts_once(monkeypatch):
    monkeypatch.setenv("TALLGRASS_SCORER", "localhost:1, grpc://localhost:1,http://localhost:2")
    assert Client().address == "grpc://localhost:1,http://localhost:2"


@pytest.mark.parametrize("given", [[], [None], ",", ["localhost:1", "ftp://localhost"]])
def test_a_wrong_list_is_refused(given):
    with pytest.raises(InputError):
        Client(given)
