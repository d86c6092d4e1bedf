"""A whole game by the reference player, and situations that start from its saves."""

import json
import random
import re

import pytest
from tokenizers import Tokenizer

from tallgrass_harness.game import Outcome
from tallgrass_harness.games.gold.machine.buttons import Button, spell
from tallgrass_harness.games.gold.observation import Pocket
from tallgrass_server.models.locate import Source, locate
from tests.support.gold import cartridge, needs_cartridge
from tests.support.runs import read_json, read_lines

pytestmark = [needs_cartridge, pytest.mark.timeout(1800)]


def test_the_reference_takes_every_badge_beats_red_and_catches_ho_oh(whole_game):
    summary = read_json(whole_game / "summary.json")
    assert (summary["outcome"], summary["badges"], summary["resumes"]) == ("finished", 16, 0)
    firsts = [one["name"] for one in summary["milestones"] if "badge" not in one["name"]]
    assert firsts == ["starter", "champion", "red", "ho-oh"]
    assert (summary["rules"]["credits"], summary["rules"]["weekday"]) == (2, 1)
    assert summary["battles_won"] > 150
    assert {"battle", "overworld", "prompt"} == set(summary["decisions_by_kind"])


def test_an_option_in_a_menu_presses_the_buttons_that_it_states(whole_game, whole_log):
    kinds = set()
    for line, record in zip(whole_log, read_lines(whole_game / "buttons.jsonl"), strict=True):
        verb = line["taken"].split()[0]
        if line["kind"] == "battle" or verb in ("Put", "Teach", "Fly"):
            stated = line["buttons"][line["taken"]]
            pressed = spell(Button[name] for _, name in record["changes"] if name)
            assert pressed.startswith(stated.partition(",")[0]), line["n"]
            kinds.add(verb)
    assert kinds >= {"Use", "Throw", "Switch", "Run", "Put", "Teach", "Fly"}


def test_the_opponents_hidden_data_changes_no_request(at):
    player = at("Beat Whitney")
    while not player.facts.get("battle", "").startswith("against a trainer"):
        player.follow()
    game, foe = player.game, cartridge().profile["wEnemyMon"]
    memory = game._driver.emulator._pyboy.memory

    def request_with(offset, value):
        memory[foe.bank, foe.address + offset] = value
        game._look(game._driver.observe())
        return json.dumps([player.facts, player.options])

    # Its held item, moves, genes, PP, stats and types; then its HP, within a full bar.
    before = request_with(1, 0)
    assert {request_with(offset, 3) for offset in (*range(1, 13), *range(20, 32))} == {before}
    for offset in (18, 16):
        request_with(offset, 1)
    assert request_with(16, 1) == before
    assert request_with(13, 99) != before


def test_a_loss_goes_by_way_of_the_party_screen_to_a_white_out_and_then_to_training(at):
    player = at("Beat Falkner")
    player.follow_until("Talk to Falkner")
    player.take("Talk to Falkner")
    sent_out, losses = [], player.game.summary()["battles_lost"]
    while player.game.next().kind != "overworld":
        if player.facts.get("the game asks") == "who fights next":
            sent_out.append(list(player.options))
        harmless = re.findall(r"; ([^;(]+) \(no direct", " ".join(player.facts["party"]))
        player.take(*(f"Use {move}" for move in harmless), "NO", *player.options)
    assert [len(options) for options in sent_out] == [2, 1]
    assert player.game.summary()["battles_lost"] == losses + 1
    assert "lost a battle" in str(player.facts["training"])
    assert list(player.trainees.values()) == [14]
    player.follow_until("Walk in the tall grass")
    assert player.facts["place"] == "ROUTE 31"


def test_the_pc_is_closed_after_a_transfer_and_going_round_its_menus_is_a_loop(at):
    player = at("Leave the egg")
    party = player.party
    player.do("Deposit BELLSPROUT", "Deposit EGG")
    assert len(player.party) == len(party) - 2
    player.do("Withdraw EGG", "Withdraw BELLSPROUT")
    assert sorted(player.party) == sorted(party)
    player.take("Examine the PC")
    for _ in range(20):
        if player.game.next().set_aside:
            break
        player.take("BILL", "SEE YA")
    assert set(player.game.next().set_aside.values()) == {"loop"}


def test_a_ball_is_found_from_any_pocket_even_past_an_empty_one(at):
    player = at("Catch a BELLSPROUT")
    player.follow_until("Run away")
    balls = player.game._driver.observe().bag[Pocket.BALLS][0].count
    memory, items = player.game._driver.emulator._pyboy.memory, cartridge().profile["wNumItems"]
    memory[items.bank, items.address], memory[items.bank, items.address + 1] = 0, 0xFF
    memory[cartridge().profile["wLastPocket"].address] = 2
    assert player.take("Throw POKé BALL")["failure"] is None
    assert player.game._driver.observe().bag[Pocket.BALLS][0].count == balls - 1


def test_the_last_of_a_long_shop_list_is_bought_in_the_amount_asked_for(at):
    player = at("Buy 30 GREAT BALLs")
    player.follow_until("Buy GREAT BALL")
    money, label = player.facts["money"], [o for o in player.options if o.startswith("Buy")][-1]
    price = int(player.options[label].split()[0])
    player.take(label)
    player.take("Take 15")
    assert player.facts["money"] == money - 15 * price
    assert f"{label.removeprefix('Buy ')} x15" in player.facts["bag"]


def test_a_menu_holds_its_options_unless_the_request_points_to_them(at):
    player = at("Teach WATERFALL")
    frame, on_the_map = player.game.summary()["frames"], set(player.options)
    player.take("Open the bag")
    assert player.facts["open"] == "the bag"
    assert on_the_map & set(player.options) == {"Teach WATERFALL"}
    assert {"Teach CUT", "Close it"} <= set(player.options)
    player.take("Close it")
    assert (player.game.summary()["frames"], set(player.options)) == (frame, on_the_map)


def test_the_stairs_to_the_underground_are_not_taken_for_the_switch_room(whole_log):
    [first_switch] = [line for line in whole_log if "Switch 3" in line["result"]["text"].title()][
        :1
    ]
    room = first_switch["request"]["state"]["place"]
    passed = [
        line
        for line in whole_log[: first_switch["n"]]
        if line["request"]["state"].get("place") == room
    ]
    assert passed[0]["taken"].startswith("Go to")
    assert "Examine switch 3" not in passed[0]["request"]["questions"]["action"]["criteria"]


def test_the_bicycle_the_lift_and_the_radio(at):
    player = at("Get the SQUIRTBOTTLE")
    player.do("Go to GOLDENROD CITY", "Get on the BICYCLE")
    player.take("Open the bag")
    assert "Get off the BICYCLE" in player.options
    player.take("Close it")
    player.do("Go to RADIO TOWER 1F")
    answers = iter(["YES", "YES", "YES", "NO", "YES", "NO"])
    player.take("Talk to the quiz host")
    while "YES" in player.options:
        player.take(next(answers))
    player.finish()
    assert "radio" in player.game._driver.observe().cards
    player.do("Tune the radio to 7.5")
    assert player.game._driver.byte("wRadioTuningKnob") == 28
    player.do(
        "Go to GOLDENROD CITY", "Go to GOLDENROD CITY store 1F", "Go to GOLDENROD CITY store lift"
    )
    player.take("Examine the lift buttons")
    player.take("3F")
    assert player.do("Go to GOLDENROD CITY store")["place"] == "GOLDENROD CITY store 3F"


def test_random_choices_from_any_point_of_the_game_neither_crash_nor_hang(
    whole_game, from_save, full_size
):
    saves = sorted(whole_game.glob("saves/0*.state"))
    for save in saves if full_size else saves[5::8]:
        chance, game = random.Random(save.stem), from_save(save)
        for _ in range(60):
            if isinstance(decision := game.next(), Outcome):
                assert "ho-oh" in (decision.reason or "ho-oh").lower(), save.name
                break
            game.act(chance.choice(decision.options))


def test_sprouts_vocabulary_holds_no_sentence_that_the_game_says(whole_log):
    file = locate(Source.parse("sprout")).folder / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(file))
    tokens = {tokenizer.decode([token]).strip() for token in range(tokenizer.get_vocab_size())}
    texts = (line["result"]["text"] or "" for line in whole_log)
    sentences = {one.strip() for text in texts for one in re.split("[.!?…]", text)}
    assert len(sentences) > 1_000
    assert not {one for one in sentences & tokens if " " in one and not one.isupper()}
