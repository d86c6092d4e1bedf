"""The page, in Chromium."""

import re
import shutil
import signal
import subprocess

from playwright.sync_api import expect

from tallgrass_harness import play
from tests.support import gold_runs
from tests.support.browser import shows
from tests.support.processes import COMMAND, ENVIRONMENT
from tests.support.runs import edit_setting, read_json, read_lines, write_lines
from tests.support.viewer import Lamp, LampPlugin, Noughts, Riddle


def test_a_decision_shows_both_sides_the_state_the_bars_and_what_came_of_it(page, visit, battle):
    line = read_lines(battle / "decisions.jsonl")[4]
    state, answer = line["request"]["state"], line["answers"]["action"]
    visit(battle, "#n=5")
    shows(page, line)
    expect(page.locator(".active b")).to_have_text(
        [state[w]["name"] for w in ("opponent", "yours")]
    )
    health = re.match(r"HP (\d+%)", state["yours now"])[1]
    expect(page.locator(".active .meter i").last).to_have_attribute("style", f"width: {health};")
    expect(page.locator("#events li")).to_have_text(line["result"]["events"])
    expect(page.locator("#state")).to_contain_text(state["battle"])
    expect(page.locator(".taken .figure")).to_have_text(
        f"{answer['probabilities'][line['taken']]:.1%}"
    )
    expect(page.locator("#history li")).to_have_count(5)
    page.click("#unfold")
    expect(page.locator(".question").first.locator("li")).to_have_count(
        len(answer["probabilities"])
    )


def test_scrubbing_by_hand_and_by_keys_and_a_link_to_the_decision(page, visit, battle):
    lines = read_lines(battle / "decisions.jsonl")
    visit(battle, "#n=1")
    shows(page, lines[0])
    page.fill("#scrubber", "7")
    shows(page, lines[6])
    for key, index in (("ArrowRight", 7), ("End", -1), ("Home", 0), ("Shift+ArrowRight", 10)):
        page.keyboard.press(key)
        shows(page, lines[index])
    page.reload()
    shows(page, lines[10])
    for key in "++++ ":
        page.keyboard.press(key)
    shows(page, lines[-1])
    expect(page.locator("#play")).to_have_text("Play")


def test_jumps_lead_to_losses_overrides_and_close_calls(page, visit, battle):
    lines = read_lines(battle / "decisions.jsonl")
    lines[7]["rule"] = "repeated"
    first, second, *_ = lines[1]["answers"]["action"]["probabilities"]
    lines[1]["answers"] = {
        "action": {"choice": first, "probabilities": {first: 0.52, second: 0.48}}
    }
    write_lines(battle / "decisions.jsonl", lines)
    visit(battle, "#n=1")
    shows(page, lines[0])
    page.keyboard.press("c")
    shows(page, lines[1])
    page.get_by_label("Next: Overrides").press("Enter")
    expect(page.locator("#questions .notice")).to_contain_text("The rule “repeated” set")
    page.keyboard.press("Shift+L")
    expect(page.locator("#events")).to_contain_text(
        re.compile(r"your [^,:]+ fainted", re.IGNORECASE)
    )


def test_search_lists_the_decisions_with_those_words_and_goes_through_them(page, visit, battle):
    lines = read_lines(battle / "decisions.jsonl")
    found = [line for line in lines if "super effective" in " ".join(line["result"]["events"])]
    visit(battle, f"#n={len(lines)}")
    shows(page, lines[-1])
    page.keyboard.press("/")
    page.keyboard.type("SUPER effective")
    expect(page.locator("#found")).to_have_text(f"{len(found)} found")
    page.keyboard.press("Enter")
    shows(page, found[0])
    page.locator("#history a").last.click()
    shows(page, found[-1])


def test_asking_again_shows_both_answers_or_why_there_is_no_second(page, visit, battle, server):
    line = read_lines(battle / "decisions.jsonl")[2]
    visit(battle, "#n=3")
    shows(page, line)
    for scorer, said in (
        ("nobody", "unknown scorer"),
        (server.address, f"llama at {server.address} answered in"),
    ):
        page.fill("#scorer", scorer)
        page.keyboard.press("Enter")
        expect(page.locator("#asked")).to_contain_text(said)
    expect(page.locator(".heads").first.locator("span")).to_have_text(["reference", "llama"])
    expect(page.locator(".taken .figure")).to_have_text([re.compile(r"\d%")] * 2)


def test_a_growing_log_is_followed_and_half_a_line_waits(page, visit, battle):
    log, summary = battle / "decisions.jsonl", (battle / "summary.json").rename(battle / "later")
    raw, lines = log.read_bytes().splitlines(keepends=True), read_lines(log)
    log.write_bytes(b"")
    visit(battle)
    expect(page.locator("#trouble")).to_contain_text("No decision")
    with log.open("ab", buffering=0) as file:
        file.write(b"".join(raw[:3]) + raw[3][:99])
        shows(page, lines[2])
        expect(page.locator("#status")).to_have_text("playing")
        file.write(raw[3][99:])
        shows(page, lines[3])
        page.keyboard.press("ArrowLeft")
        file.write(b"".join(raw[4:6]))
        expect(page.locator("#position")).to_have_text("3 of 6")
        page.click("#latest")
        shows(page, lines[5])
        file.write(b"".join(raw[6:]))
    summary.rename(battle / "summary.json")
    shows(page, lines[-1])
    expect(page.locator("#status")).to_have_text(read_json(battle / "summary.json")["outcome"])


def test_play_serves_its_own_batch_as_a_grid_while_it_goes_on(page, battle):
    flags = ["--watch", "--scorer=reference", "--games=5000", "--seed=50", "--out", battle.parent]
    command = [COMMAND, "play", "showdown", *flags]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=ENVIRONMENT, **pipes) as process:
        try:
            address = next(line for line in process.stderr if line.startswith("Watch at"))
            page.goto(address.split()[-1])
            page.locator("#cards li").nth(page.locator("#cards li").count() + 2).wait_for()
            expect(page.locator("#cards")).not_to_contain_text("seed 0")
            page.get_by_role("link", name=re.compile(r"seed 50\b")).press("Enter")
            expect(page.locator("#title")).to_have_text("Showdown, seed 50")
            expect(page.locator(".taken")).to_be_visible()
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    expect(page.locator("#trouble")).to_contain_text("The viewer has stopped")


def test_text_from_a_run_stays_text(page, visit, battle):
    evil = "<img src=x onerror=alert(1)>"
    lines = read_lines(battle / "decisions.jsonl")
    edit_setting(battle, opponent=evil)
    lines[0]["result"]["events"], lines[0]["request"]["state"]["opponent"]["name"] = [evil], evil
    write_lines(battle / "decisions.jsonl", lines)
    visit(battle.rename(battle.with_name(f"{evil} #&?")).parent, "#all")
    expect(page.locator("#cards")).to_contain_text(evil)
    page.click("#cards a")
    shows(page, lines[0])
    page.keyboard.press("Home")
    for part in ("#player", "#events", "#sides", "#state"):
        expect(page.locator(part)).to_contain_text(evil)
    assert page.locator("img").count() == 0


def test_a_damaged_run_costs_only_its_own_card_or_its_later_lines(page, visit, battle):
    broken = shutil.copytree(battle, battle.with_name("broken"))
    (broken / "run.json").write_text("{")
    raw = (battle / "decisions.jsonl").read_bytes().splitlines(keepends=True)
    (battle / "decisions.jsonl").write_bytes(b"".join([*raw[:4], b"[1]\n", *raw[5:]]))
    visit(battle.parent)
    expect(page.locator("#cards li").last).to_contain_text("run.json is damaged")
    page.locator("#cards a").first.click()
    expect(page.locator("#trouble")).to_contain_text("decisions.jsonl, line 5, is damaged")
    expect(page.locator("#position")).to_contain_text("of 4")


def test_a_game_with_no_panel_shows_its_facts_options_and_result(page, visit, tmp_path):
    run = play(Noughts(), "random", out=tmp_path)
    visit(run.path, "#n=1")
    shows(page, next(run.decisions()).json)
    expect(page.locator("#title")).to_have_text("Noughts, seed 0")
    board, heights = page.locator("#left #state pre").all()
    assert [board.inner_text(), heights.inner_text()] == [". . .\n  O  \n. . O", "2 128\n·   4"]
    expect(board).to_have_css("font-family", re.compile("monospace"))
    facts = page.locator("#state > dl")
    expect(facts.locator("> dt")).to_have_text(["board", "heights", "players", "2", "1"])
    expect(facts.locator("> dd").nth(3)).to_have_text("red · blue")
    expect(facts.locator("li")).to_have_text(["nameAnnwins2", "nameBois readytrue"])
    expect(page.locator(".question h2")).to_contain_text("You are X. Where do you play?")
    expect(page.locator(".bars li")).to_have_count(3)
    expect(page.locator(".bars .soft")).to_have_text(["A corner"] * 2)
    expect(page.locator("#events li")).to_have_text(["A cross is drawn.", "left: 2"])
    expect(page.locator("#totals")).to_contain_text("no model")
    expect(page.locator("#jumps span")).to_contain_text(["Overrides", "Close calls"])
    page.keyboard.press("End")
    expect(page.locator("#history li")).to_have_count(3)
    page.fill("#scorer", "reference")
    page.keyboard.press("Enter")
    expect(page.locator(".heads span")).to_have_text(["random", "reference"])


def test_a_grid_leads_from_one_kind_of_game_to_another(page, visit, battle):
    for game in (Noughts(), Riddle()):
        play(game, "random", out=battle.parent)
    visit(battle.parent)
    cards = page.locator("#cards a")
    expect(cards).to_contain_text(["against random", "crosses 3", "riddle: "])
    cards.last.click()
    expect(page.locator("#left #state")).to_have_text("A door is shut.")
    expect(page.locator("#game")).to_be_hidden()
    page.click("#back")
    cards.first.click()
    expect(page.locator("#middle #state")).to_contain_text("your team")
    expect(page.locator(".side")).to_have_count(2)


def test_a_panels_screen_badges_party_and_goal_are_drawn(page, visit, tmp_path):
    def wait_for_colour(canvas, colour):
        pixel = "String(canvas.getContext('2d').getImageData(3, 1, 1, 1).data) == colour"
        arguments = [page.wait_for_selector(canvas), colour]
        page.wait_for_function(f"([canvas, colour]) => {pixel}", arg=arguments)

    folder = play(Noughts(), "random", out=tmp_path).path
    lines = read_lines(folder / "decisions.jsonl")
    lines[0]["buttons"] = {lines[0]["taken"]: "→5 A"}
    write_lines(folder / "decisions.jsonl", lines)
    visit(folder, "#n=1", LampPlugin("noughts"))
    wait_for_colour("#screen", Lamp.BLUE)
    expect(page.locator("#goal")).to_contain_text("Find the key.")
    expect(page.locator(".badges .held")).to_have_count(3)
    expect(page.locator("#party li")).to_have_text(["FERNLv 7 · asleep25%", "EGG"])
    expect(page.locator(".taken kbd")).to_have_text("→5 A")
    page.keyboard.press("ArrowRight")
    wait_for_colour("#screen", Lamp.RED)
    page.click("#back")
    wait_for_colour("#cards canvas", Lamp.RED)
    expect(page.locator("#cards .badges")).to_have_text("3 of 8")


def test_a_game_whose_screen_cannot_be_made_shows_why_and_all_else(page, visit, tmp_path):
    visit(gold_runs.write(tmp_path, 1, "limit", 2), "#n=1")
    expect(page.locator("#no-screen")).to_contain_text("--rom")
    expect(page.locator("#goal")).to_contain_text("Goal 1")


def test_nothing_is_wider_than_a_phone(page, visit, battle):
    wide = play(Noughts(), "random", out=battle.parent).path
    lines = read_lines(wide / "decisions.jsonl")
    lines[0]["request"]["state"] |= {"board": f"{'# ' * 200}\n#", "name" * 40: [{"a": {"b": 1}}]}
    write_lines(wide / "decisions.jsonl", lines)
    page.set_viewport_size({"width": 360, "height": 700})
    visit(battle.parent)
    parts = {"all": "#cards a", "run=battle&n=9": ".active", f"run={wide.name}&n=1": "pre"}
    for fragment, part in parts.items():
        page.goto(f"{page.url.partition('#')[0]}#{fragment}")
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
