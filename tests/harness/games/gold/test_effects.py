"""Items that the game would refuse are not offered."""

from dataclasses import replace

import pytest

from tallgrass_harness.games.gold.cartridge.tables import ItemData, ItemUse
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import Battle, Item, Opponent, Pocket, Pokemon
from tallgrass_harness.games.gold.situations import battle, menu_options
from tests.support.scenes import field_of, options_of, pokemon, scene_of

# Gold's numbers.
POTION, ANTIDOTE, FULL_HEAL, REVIVE, ETHER, FIRE_STONE, DOLL = 18, 9, 38, 39, 63, 22, 37
MEMBERS = {
    "well": pokemon(),
    "egg": Pokemon("EGG"),
    "hurt": pokemon(hp=3),
    "fainted": pokemon(hp=0),
    "tired": pokemon(pp=(9, 10)),
    "poisoned": replace(pokemon(), status="poisoned"),
    "asleep": replace(pokemon(), status="asleep"),
    "evolves by fire": pokemon(species=37),
}


def bag_of(number, pocket=Pocket.ITEMS, use=ItemUse.ON_POKEMON):
    return {pocket: (Item(ItemData("THING", in_field=use, in_battle=use, number=number)),)}


def in_battle(bag, party, *, is_wild=True, box=()):
    fight = Battle(is_wild, party[0], 0, Opponent("BURR", 5))
    decision = battle.decide(scene_of(Wait.BATTLE, party, bag, battle=fight, box=box), fight)
    return any("THING" in label for label in options_of(decision))


@pytest.mark.parametrize(
    ("item", "helped"),
    [
        (POTION, {"hurt"}),
        (ANTIDOTE, {"poisoned"}),
        (FULL_HEAL, {"poisoned", "asleep"}),
        (REVIVE, {"fainted"}),
        (ETHER, {"tired"}),
        (FIRE_STONE, {"evolves by fire"}),
    ],
)
def test_medicine_or_a_stone_is_offered_only_while_it_would_work_on_someone(item, helped):
    for name, member in MEMBERS.items():
        seen = scene_of(Wait.STEP, party := [pokemon(), member], bag_of(item)).seen
        assert any(menu_options.from_the_bag(seen, field_of("@"), [])) == (name in helped), name
        assert in_battle(bag_of(item), party) == (name in helped), name


@pytest.mark.parametrize("bag", [bag_of(5, Pocket.BALLS), bag_of(DOLL, use=ItemUse.IN_FIELD)])
def test_a_ball_or_a_doll_is_not_offered_against_a_trainer(bag):
    assert in_battle(bag, [pokemon()])
    assert not in_battle(bag, [pokemon()], is_wild=False)


@pytest.mark.parametrize(("party", "box", "can"), [(6, 20, False), (5, 20, True), (6, 19, True)])
def test_a_ball_needs_room_in_the_party_or_the_box(party, box, can):
    assert in_battle(bag_of(5, Pocket.BALLS), [pokemon()] * party, box=[pokemon()] * box) == can
