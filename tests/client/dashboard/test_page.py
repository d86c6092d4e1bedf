"""The dashboard in Chromium. tests/drills/test_two_scorers.py adds real games and Prometheus."""

import csv
import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tallgrass import Client
from tallgrass_server.access.keys import KeyFile
from tests.support.dashboard import cells, dashboard, figure
from tests.support.ledgers import games, life, work
from tests.support.processes import STAND_IN, free_port, invoke, serving

pytestmark = pytest.mark.usefixtures("each_width")
RUNS = ["gold-a", "gold-b", "battle-a", "battle-b", "<i>battle-c</i>"]


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    return games(tmp_path_factory.mktemp("dashboard") / "ledger.sqlite")


@pytest.fixture(scope="module")
def address(ledger):
    with dashboard(ledgers=[ledger]) as address:
        yield address


def test_a_ledger_shows_its_figures_its_charts_and_each_runs_progress(page, address):
    page.goto(address)
    figures = {"Spend": "$3.60", "Tokens": "5,010", "Decisions": "60", "Latency": "1,960 ms"}
    for panel, text in (figures | {"Cache hits": "0%", "Errors": "1"}).items():
        expect(figure(page, panel)).to_have_text(text)
    expect(cells(page, "run")).to_have_text(RUNS)
    expect(cells(page, "outcome")).to_have_text(["finished", "no news", "won", "lost", "won"])
    expect(cells(page, "usd_per_badge")).to_have_text(["$0.72", "-", "-", "-", "-"])
    expect(cells(page, "usd_per_win")).to_have_text(["-", "-", "$0.72", "-", "$0.0360"])
    page.locator('[data-name="Tokens"] .plot > div').nth(1).click()
    expect(page.locator('[data-name="Tokens"] output')).to_have_text("00:01: billed 1,001")


def test_sorting_filtering_and_narrowing_are_held_by_the_address(page, address):
    page.goto(address)
    page.click("#by-billed_tokens")
    expect(cells(page, "run")).to_have_text(RUNS[::-1])
    page.fill("#filter", "BATTLE-")
    expect(cells(page, "run")).to_have_text(RUNS[:1:-1])
    page.reload()
    expect(cells(page, "run")).to_have_text(RUNS[:1:-1])
    expect(page.locator("#filter")).to_have_value("BATTLE-")

    page.get_by_role("link", name="Batches").click()
    expect(cells(page, "wins")).to_have_text(["-", "2 of 3"])
    page.get_by_role("link", name="gold", exact=True).click()
    expect(cells(page, "run")).to_have_text(RUNS[:2])
    expect(figure(page, "Spend")).to_have_text("$2.52")
    page.get_by_role("link", name="Only batch gold").click()
    expect(figure(page, "Spend")).to_have_text("$3.60")
    page.go_back()
    expect(figure(page, "Spend")).to_have_text("$2.52")


def test_a_range_is_picked_or_typed_and_a_wrong_one_is_explained(page, address):
    page.goto(address)
    page.select_option("#range", "1h")
    expect(page.locator("#trends")).to_have_text("No GPU time is known in this range.")
    page.select_option("#range", "other")
    page.get_by_label("From").fill("<b>soon")
    page.keyboard.press("Enter")
    expect(page.locator("#trends .note")).to_contain_text("not '<b>soon'")
    page.get_by_label("From").fill("2026-01-01 00:01")
    page.get_by_label("To", exact=True).fill("2026-01-01 00:03")
    page.keyboard.press("Enter")
    expect(cells(page, "run")).to_have_text(RUNS[1:3])
    expect(figure(page, "Spend")).to_have_text("$0.12")


def test_a_download_is_what_cost_prints_with_every_row_that_matches(page, address, ledger):
    def downloaded(name):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        return download.value.path().read_text(encoding="utf-8")

    page.goto(f"{address}?rows=2")
    expect(cells(page, "run")).to_have_text(RUNS[:2])
    printed = invoke("cost", "--ledger", ledger, "--by=run,batch,model,key", "--json").stdout
    assert json.loads(downloaded("JSON")) == json.loads(printed)
    page.click("#more")
    expect(cells(page, "run")).to_have_text(RUNS)
    page.goto(f"{address}?rows=1&filter=battle&sort=run")
    names = [row["run"] for row in csv.DictReader(downloaded("CSV").splitlines())]
    assert names == ["'<i>battle-c</i>", "battle-a", "battle-b"]


def test_with_no_price_it_shows_time_and_says_how_to_set_one(page, tmp_path):
    with life(file := tmp_path / "ledger", 0, 60, None) as writer:
        work(writer, "x" * 128, 0, 6)
    with dashboard(ledgers=[file]) as address:
        page.goto(address)
        expect(figure(page, "Spend")).to_have_text("60.0 s")
        expect(cells(page, "busy_seconds")).to_have_text(["6.0 s"])
        expect(page.locator("#trends .note")).to_contain_text("--gpu-hour-price")


def test_the_page_says_when_the_command_has_stopped_and_goes_on_when_it_is_back(page, ledger):
    with dashboard(ledgers=[ledger]) as address:
        page.goto(address)
        expect(cells(page, "run")).to_have_text(RUNS)
        # A server in this process leaves its connections open.
        page.route("**/api/*", lambda route: route.abort())
    page.get_by_role("link", name="Models").click()
    expect(page.locator("#away")).to_be_visible()
    with dashboard(ledgers=[ledger], port=urlsplit(address).port):
        page.unroute("**/api/*")
        expect(cells(page, "model")).to_have_text(["strong", "fast"])
        expect(page.locator("#away")).to_be_hidden()


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    keys = KeyFile(folder := tmp_path_factory.mktemp("scorer"))
    secrets = {name: keys.add(name, None, budget=50) for name in ("ada", "bo")}
    flags = ["--model=sprout", "--in-process", "--gpu-hour-price=2.5", "--max-spend=90"]
    with serving(folder, *flags, "--stop-when-idle=1h", env=STAND_IN) as server:
        server.keys = secrets
        yield server


def test_a_running_scorer_shows_live_what_the_key_may_see_beside_a_lost_one(
    page, scorer, monkeypatch, request
):
    monkeypatch.setenv("TALLGRASS_API_KEY", scorer.keys["ada"])
    with dashboard([scorer.address, f"grpc://127.0.0.1:{free_port()}"]) as address:
        page.goto(f"{address}?since=1h")
        expect(page.locator(".gpu h3 b")).to_have_text(["ready", "lost"])
        expect(page.locator(".tiles dd").first).to_have_text("$2.50")
        card = page.locator(".gpu").first
        expect(card).to_contain_text(re.compile(r"Idle stop.*of \$90\.00.*Key ada.*of \$50\.00"))
        expect(page.locator("#trends .note").first).to_contain_text("partial")
        expect(page.get_by_role("link", name="CSV")).to_have_attribute(
            "download", "runs-partial.csv"
        )
        for name, key in reversed(scorer.keys.items()):
            with Client(
                scorer.address, api_key=key, run_id=f"{name} {request.node.name}"
            ) as client:
                client.choose("state", ["a", "b"])
        expect(page.locator("#table")).to_contain_text(f"ada {request.node.name}")
        assert not re.search(r"\bbo\b|tg_", page.content())


def test_with_no_scorer_it_shows_no_amount_and_offers_no_download(page):
    with dashboard([f"grpc://127.0.0.1:{free_port()}"]) as address:
        page.goto(address)
        expect(page.locator(".tiles dt + dd")).to_have_text(["-", "-", "-"])
        expect(page.locator("#table")).to_have_text("No scorer answers")
        expect(page.locator("#downloads")).to_be_hidden()
        assert page.request.get(f"{address}api/table.csv").status == 400


def test_one_scorer_under_two_addresses_counts_once(page, scorer, monkeypatch):
    monkeypatch.setenv("TALLGRASS_API_KEY", scorer.keys["ada"])
    with dashboard([scorer.http, scorer.address]) as address:
        page.goto(address)
        expect(page.locator(".gpu").last).to_contain_text(f"Counted as{scorer.http}")
        expect(page.locator(".tiles dd").first).to_have_text("$2.50")
