"""The page as a newcomer uses it, in Chromium at desktop and at phone width."""

import json
import os
import re
from contextlib import closing
from threading import Event
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tallgrass.runs.reader import StoredRun
from tallgrass_harness import play
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.runs.writer import RunWriter
from tallgrass_harness.viewer.api import Api
from tallgrass_harness.viewer.server import serving
from tests.support import gold_runs
from tests.support.browser import middle, shows
from tests.support.runs import read_json, read_lines, write_lines
from tests.support.system_one import even_reply, other_server
from tests.support.viewer import LampPlugin, Noughts

pytestmark = pytest.mark.usefixtures("each_width")


@pytest.fixture
def lines(battle):
    return read_lines(battle / "decisions.jsonl")


def ask(page, scorer):
    page.fill("#scorer", scorer)
    page.keyboard.press("Enter")


def colour(locator):
    return locator.evaluate("element => getComputedStyle(element).color")


def test_in_every_question_each_figure_stands_under_its_own_name(page, visit, battle, lines):
    lines[1]["answers"]["plan"]["model"] = "large"
    write_lines(battle / "decisions.jsonl", lines)
    visit(battle, "#n=2")
    ask(page, "random")
    expect(page.locator(".paired")).to_have_count(2)
    for question in page.locator(".question").all():
        heads = [head.bounding_box() for head in question.locator(".heads > *").all()]
        for index, figure in enumerate(question.locator(".figure").all()):
            head = heads[index % 2]
            assert head["x"] < middle(figure)[0] < head["x"] + head["width"]
    expect(page.locator(".heads span")).to_have_text(["reference", "random", "large", "random"])


def test_a_failed_or_cancelled_question_leaves_no_earlier_answer(page, visit, battle):
    may_answer, asked, heads = Event(), page.locator("#asked"), page.locator(".heads")

    def respond(path, headers, body):
        may_answer.wait()
        return (200, even_reply(body)) if body else (404, b"")

    def ask_well():
        ask(page, "random")
        expect(asked).to_contain_text("random answered")
        expect(heads).to_have_count(2)

    visit(battle, "#n=2")
    ask_well()
    usual = colour(asked)
    ask(page, "nobody")
    expect(asked).to_contain_text("unknown scorer")
    assert (heads.count(), colour(asked) != usual) == (0, True)
    expect(page.get_by_role("alert")).to_contain_text("No answer")
    ask_well()
    with other_server(respond) as silent:
        try:
            for leave in ("#cancel", "#next"):
                ask(page, silent)
                expect(asked).to_contain_text("Asking")
                expect(page.locator("#cancel")).to_be_in_viewport()
                assert heads.count() == 0
                with page.expect_event("requestfailed"):
                    page.click(leave)
                expect(page.locator("#cancel")).to_be_disabled()
                assert (colour(asked), "Asking" in asked.inner_text()) == (usual, False)
        finally:
            may_answer.set()


def test_the_end_of_gold_has_the_last_badge_and_the_last_party(page, visit, tmp_path):
    folder = gold_runs.write(tmp_path, 1, "finished", 3, badges=16, party=["FERN 8", "EGG 0"])
    lines = read_lines(folder / "decisions.jsonl")
    for line, badges in zip(lines, (14, 14, None), strict=True):
        line["request"]["state"] |= {"badges": badges, "party": ["FERN, level 7"]}
    lines[1]["result"]["news"] = ["badge 15"]
    write_lines(folder / "decisions.jsonl", lines)
    visit(folder, "#n=1")
    expect(page.locator("#badges")).to_have_text("14 of 16")
    page.keyboard.press("End")
    expect(page.locator("#badges")).to_have_text("16 of 16")
    expect(page.locator("#party li")).to_have_text(["FERNLv 8", "EGG"])
    expect(page.locator("#ending")).to_contain_text("as the last decision left it")
    page.keyboard.press("b")
    expect(page.locator("#badges")).to_have_text("15 of 16")
    expect(page.locator("#ending")).to_be_hidden()


def test_the_end_of_other_games_has_the_last_faint_score_and_screen(page, visit, battle, tmp_path):
    visit(battle, "#n=17")
    expect(page.locator(".side").first.locator(".out")).to_have_count(6)
    folder = play(Noughts(), "random", out=tmp_path).path
    visit(folder, "#n=3")
    expect(page.locator("#ending")).to_have_text("At the end: crosses 3")
    visit(folder, "#n=3", LampPlugin("noughts"))
    expect(page.locator("#screen")).to_have_attribute("data-frame", "540")


def test_counter_and_panels_agree_while_the_viewer_is_away_and_after(page, battle, lines):
    def viewer(port):
        return serving(Api(battle, Plugins()), port)

    with viewer(0) as address:
        page.goto(f"{address}#n=4")
        shows(page, lines[3])
        # In one process, the connections of a server outlive it.
        page.route("**/api/*", lambda route: route.abort())
    page.click("#next")
    page.fill("#search", "Cherrim")
    expect(page.locator("#trouble")).to_contain_text("The viewer has stopped")
    expect(page.locator("#position")).to_have_text("4 of 17")
    with viewer(urlsplit(address).port):
        page.unroute_all()
        shows(page, lines[4])
        expect(page.locator("#position")).to_have_text("5 of 17")
        expect(page.locator("#found")).to_have_text("4 found")
        expect(page.locator("#trouble")).to_be_hidden()


def test_a_late_decision_holds_the_counter_and_a_lost_picture_comes_again(page, visit, tmp_path):
    visit(play(Noughts(), "random", out=tmp_path).path, "#n=1", LampPlugin("noughts"))
    expect(page.locator("#screen")).to_have_attribute("data-frame", "0")
    expect(page.locator("#position")).to_have_text("1 of 3")
    held = []
    page.route("**/api/decision?*", lambda route: held.append(route))
    page.route("**/api/screen?*", lambda route: route.abort(), times=1)
    with page.expect_request("**/api/decision?*"):
        page.click("#next")
    expect(page.locator("#position")).to_have_text("1 of 3")
    expect(page.locator("#screen")).to_have_attribute("data-frame", "180")
    expect(page.locator("#run")).to_have_class(re.compile("behind"))
    held[0].continue_()
    expect(page.locator("#position")).to_have_text("2 of 3")
    expect(page.locator("#run")).not_to_have_class(re.compile("behind"))


def test_play_goes_on_from_where_a_live_game_was_paused(page, visit, battle, lines):
    (battle / "summary.json").unlink()
    (battle / "decisions.jsonl").touch()
    visit(battle)
    # At 4 times real time, and then flat out.
    for faster in ("+", "+++"):
        shows(page, lines[-1])
        for _ in range(3):
            page.click("#previous")
        shows(page, lines[-4])
        page.keyboard.type(faster)
        with page.expect_request("**/api/decision?*") as following:
            page.click("#play")
        assert following.value.url.endswith("n=15")
        page.click("#latest")
        expect(page.locator("#latest")).to_have_text("Live")


def test_a_run_that_is_being_resumed_is_shown_as_that_and_followed(page, visit, battle, lines):
    summary = read_json(battle / "summary.json") | {"outcome": "interrupted", "decisions": 5}
    (battle / "summary.json").write_text(json.dumps(summary | {"reason": "it was stopped"}))
    write_lines(log := battle / "decisions.jsonl", lines[:5])
    run, status = StoredRun.read(battle), page.locator("#status")
    with closing(RunWriter(battle, run.details.run_id)) as writer:
        visit(battle, "#all")
        expect(page.locator("#cards .pill")).to_have_text("resuming")
        page.click("#cards a")
        expect(status).to_have_text("resuming")
        writer.continue_from(run, 5, run.details.json)
        write_lines(log, lines[:7])
        shows(page, lines[6])
        expect(status).to_have_text("playing")
        os.utime(log, (0, 0))
        expect(status).to_have_text("resuming or waiting")
    expect(status).to_have_text("stopped or waiting")


def test_a_search_ignores_accents_and_escape_clears_box_and_list(page, visit, battle, lines):
    lines[2]["result"]["events"] = ["A POKéMON appeared"]
    write_lines(battle / "decisions.jsonl", lines)
    visit(battle, "#n=9")
    for is_in_the_box in (True, False):
        page.fill("#search", "pokemon")
        expect(page.locator("#found")).to_have_text("1 found")
        expect(page.locator("#history li")).to_have_count(1)
        if not is_in_the_box:
            page.locator("#search").blur()
        page.keyboard.press("Escape")
        expect(page.locator("#history li")).to_have_count(9)
        assert (page.input_value("#search"), page.inner_text("#found")) == ("", "")


def tap(control, until):
    """Tap a control, wait for what that brings, and check that the control has not moved."""
    before = middle(control)
    control.page.mouse.click(*before)
    until.wait_for(state="attached")
    assert middle(control) == pytest.approx(before, abs=1)


def test_a_history_button_stays_under_the_finger(page, visit, tmp_path):
    folder = gold_runs.write(tmp_path, 1, "limit", 31)
    lines = read_lines(folder / "decisions.jsonl")
    for line in lines:
        line["request"]["state"]["party"] = ["FERN, level 7"] * (2 * (line["n"] // 10))
    write_lines(folder / "decisions.jsonl", lines)
    visit(folder, "#n=1")
    (onward := page.get_by_label("Next: Overrides")).wait_for()
    # With the party above it in view, whose height changes.
    onward.evaluate("button => button.scrollIntoView({block: 'end'})")
    for n in (10, 20, 30, 10):
        tap(onward, page.locator(f"#run[data-n='{n}']"))


def test_the_other_controls_stay_under_the_finger(page, visit, battle):
    def at(n):
        return page.locator(f"#run[data-n='{n}']")

    visit(battle, "#n=17")
    (entry := page.locator("#history a[href$='n=16']")).scroll_into_view_if_needed()
    tap(entry, at(16))
    tap(page.locator("#previous"), at(15))
    page.goto(page.url.replace("n=15", "n=2"))
    at(2).wait_for()
    (unfold := page.locator("#unfold")).evaluate("one => one.scrollIntoView({block: 'center'})")
    tap(unfold, page.locator(".bars li").nth(8))
    page.fill("#scorer", "random")
    (button := page.get_by_role("button", name="Ask again")).scroll_into_view_if_needed()
    tap(button, page.locator(".heads").first)


def test_a_link_that_is_pressed_while_a_game_plays_is_not_replaced(page, visit, battle, lines):
    (battle / "summary.json").unlink()
    write_lines(log := battle / "decisions.jsonl", lines[:5])
    visit(battle)
    shows(page, lines[4])
    page.locator("#history a[href$='n=4']").hover()
    # Its limit on the length of a press must not run out on a slow machine.
    page.evaluate("const set = setTimeout; setTimeout = (f, ms) => ms === 1000 || set(f, ms); 0")
    page.mouse.down()
    with page.expect_response("**/api/decision?*"):
        write_lines(log, lines[:6])
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.mouse.up()
    shows(page, lines[3])


def test_votes_ticks_and_marks_are_explained(page, visit, battle, lines):
    other = list(lines[2]["request"]["questions"]["action"]["criteria"])[-1]
    lines[2]["votes"] = {lines[2]["taken"]: 2, other: 1}
    write_lines(battle / "decisions.jsonl", lines)
    visit(battle, "#n=3")
    expect(page.locator(".votes")).to_have_text(["2 of 3 votes", "1 of 3 votes"])
    expect(page.locator("#questions")).to_contain_text(re.compile("Asked 3 times.*most votes win"))
    for kind, title in (("good", "Knock-outs"), ("bad", "Losses")):
        key = page.locator("#legend span", has_text=title)
        expect(key).to_be_in_viewport(ratio=1)
        tick = page.locator(f"#ticks .{kind}").first
        shade = tick.evaluate("tick => getComputedStyle(tick).backgroundColor")
        expect(key.locator("i")).to_have_css("background-color", shade)
    page.get_by_text("What these mean").click()
    expect(page.get_by_text("One of the opponent's Pokémon fainted.")).to_be_visible()
    expect(page.get_by_text("within 10 points")).to_be_visible()


def test_a_game_over_several_scorers_shows_who_answered_and_where_it_moved(page, battle, lines):
    with other_server(lambda path, headers, body: (200, even_reply(body))) as second:
        first = "grpc://127.0.0.1:1"
        for line in lines[:3] + lines[4:]:
            line["answered_by"] = first if line["n"] < 6 else second
        write_lines(battle / "decisions.jsonl", lines)
        with serving(Api(battle, Plugins(), [f"{first},{second}"]), 0) as address:
            page.goto(f"{address}#n=7")
            expect(page.locator(".about")).to_contain_text(f"from reference at {second}.")
            moved = page.locator("#history a", has_text="new scorer")
            expect(moved).to_have_attribute("data-n", "6")
            assert page.locator("#scorers option").all_text_contents()[:2] == [first, second]
            page.fill("#model", "other")
            ask(page, second)
            expect(page.locator("#asked")).to_contain_text(f"other at {second} answered")
