"""The overworld's options that go through a menu: the bag, the party, the PC and the radio."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallgrass_harness.game import Option
from tallgrass_harness.games.gold.actions.action import Action
from tallgrass_harness.games.gold.actions.start_menu import (
    FromBag,
    Listen,
    PutFirst,
    TakeMail,
    UseFieldMove,
)
from tallgrass_harness.games.gold.actions.storage import DEPOSIT, WITHDRAW, Transfer
from tallgrass_harness.games.gold.actions.walking import Visit
from tallgrass_harness.games.gold.machine.buttons import Button, spell
from tallgrass_harness.games.gold.observation import Field, MenuPage, Observation, Pocket
from tallgrass_harness.games.gold.situations import buttons, effects, party
from tallgrass_harness.games.gold.world.atlas import Atlas, Exit, Spot
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Tile
from tallgrass_harness.games.gold.world.maps import Environment, Map, MapId
from tallgrass_harness.games.gold.world.sites.ground import FISH
from tallgrass_harness.games.gold.world.sites.interactions import USE_PC
from tallgrass_harness.games.gold.world.sites.reach import Site
from tallgrass_harness.games.gold.world.terrain import GRASS

# The game's numbers for items.
_BICYCLE, _RODS = 0x07, (0x3A, 0x3B, 0x3D)
# Where on the knob a station can be. A quarter of that, and a half, is its frequency.
_STATIONS = (16, 28, 32, 52, 64, 72, 78, 80)
# In steps, what flying is worth in time.
_FLIGHT = 40
_JOHTO_FLY_POINTS = 12
# Rows of a party member's menu, counted from the first after its field moves.
_SWITCH, _MAIL = 1, 3


def flights(field: Field, atlas: Atlas, start: Map) -> dict[int, Exit]:
    """The flights that can be taken from a map, by the index of their fly point.

    The game shows one region's. Kanto's are shown once the last of them has been visited.
    """
    if not (start.outdoors and FieldMove.FLY in field.moves):
        return {}
    points, found = atlas.tables.fly_points, {}
    in_kanto = start.landmark_number >= points[_JOHTO_FLY_POINTS].landmark
    in_kanto &= len(points) - 1 in field.fly_points
    for index in field.fly_points:
        if (index >= _JOHTO_FLY_POINTS) == in_kanto:
            place = MapId((point := points[index]).group, point.number)
            spot = Spot(place, Tile(point.x, point.y))
            found[index] = Exit(f"Fly to {atlas.names[place]}", _FLIGHT, spot)
    return found


def from_the_party(seen: Observation, field: Field, atlas: Atlas) -> Iterator[Option[Action]]:
    yield from _field_moves(seen, field, atlas)
    for slot, pokemon in enumerate(seen.party):
        about, row = party.telling_apart(pokemon, seen.party), len(pokemon.field_moves)
        if slot and not pokemon.is_egg:
            pressed = buttons.member(seen, slot, row + _SWITCH) + buttons.choosing(slot, 0)
            action = PutFirst(slot, row + _SWITCH)
            yield Option(f"Put {pokemon.name} first", about, action, spell(pressed))
        if pokemon.holds_mail:
            pressed = buttons.member(seen, slot, row + _MAIL) + buttons.choosing(0, 1)
            label = f"Take the mail from {pokemon.name}"
            yield Option(label, about, TakeMail(slot, row + _MAIL), spell(pressed))


def _field_moves(seen: Observation, field: Field, atlas: Atlas) -> Iterator[Option[Action]]:
    """The options for field moves that are used on no one tile."""

    def use(label: str, move: FieldMove, fly_point: int | None = None) -> Option[Action]:
        slot = next(n for n, pokemon in enumerate(seen.party) if move in pokemon.field_moves)
        row = seen.party[slot].field_moves.index(move)
        pressed = spell(buttons.member(seen, slot, row))
        pressed += "" if fly_point is None else ", then the town on the map"
        return Option(label, None, UseFieldMove(slot, row, fly_point), pressed)

    for index, flight in flights(field, atlas, field.map).items():
        yield use(flight.label, FieldMove.FLY, index)
    works = {
        FieldMove.FLASH: field.is_dark,
        FieldMove.DIG: field.map.has_wild_floor,
        FieldMove.TELEPORT: field.map.outdoors,
        FieldMove.SWEET_SCENT: field.map.has_wild_floor or field.terrain.at(field.tile) in GRASS,
    }
    yield from (
        use(f"Use {move}", move) for move, can in works.items() if can and move in field.moves
    )


def from_the_bag(
    seen: Observation, field: Field, sites: Sequence[Site]
) -> Iterator[Option[Action]]:
    def option(label: str, pocket: Pocket, index: int, row: int = 0) -> Option[Action]:
        pressed = spell(buttons.item(seen, pocket, index, row))
        return Option(label, None, FromBag(pocket, index, row), pressed)

    shore = next((site for site in sites if site.label == FISH), None)
    rides = field.map.outdoors or field.map.environment in (Environment.CAVE, Environment.GATE)
    rides &= field.terrain.at(field.tile) in field.terrain.land
    for pocket, items in seen.bag.items():
        for index, data in enumerate(item.data for item in items):
            if data.number in _RODS:
                if shore:
                    cast = option(f"{FISH} with {data.name}", pocket, index)
                    yield _after_walking(cast, shore, field)
            elif data.number == _BICYCLE:
                if rides:
                    yield option(
                        f"Get {'off' if field.on_bicycle else 'on'} the {data.name}", pocket, index
                    )
            elif effects.can_use(data, pocket, seen):
                yield option(f"Use the item {data.name}", pocket, index)
            # An item's menu starts with Use only if it has one, and goes on with Give and Toss.
            if data.works_when_held and seen.party:
                yield option(f"Give {data.name} to hold", pocket, index, bool(data.in_field))
            if pocket is Pocket.ITEMS and seen.is_bag_full:
                yield option(f"Toss {data.name}", pocket, index, bool(data.in_field) + 1)
    for index, machine in enumerate(seen.machines):
        if any(effects.can_learn(seen, pokemon, machine.move) for pokemon in seen.party):
            teach = option(f"Teach {machine.move.name}", Pocket.MACHINES, index)
            yield replace(teach, description=f"{machine.name}, {party.move(machine.move)}")


def at_the_pc(seen: Observation, field: Field, sites: Sequence[Site]) -> Iterator[Option[Action]]:
    pc = next((site for site in sites if site.label == USE_PC), None)
    if pc is None or not seen.party:
        return

    def option(label: str, about: str | None, row: int, index: int) -> Option[Action]:
        pressed = [Button.A, *buttons.choosing(0, row), *buttons.choosing(0, index), Button.A]
        return _after_walking(Option(label, about, Transfer(row, index), spell(pressed)), pc, field)

    for slot, pokemon in enumerate(seen.party if not seen.is_box_full else ()):
        if any(other.hp for n, other in enumerate(seen.party) if n != slot):
            about = party.telling_apart(pokemon, seen.party)
            if not pokemon.holds_mail:
                yield option(f"Deposit {pokemon.name}", about, DEPOSIT, slot)
    for index, pokemon in enumerate(seen.box if not seen.is_party_full else ()):
        yield option(f"Withdraw {pokemon.name}", f"level {pokemon.level}", WITHDRAW, index)


def radio(seen: Observation) -> Iterator[Option[Action]]:
    for knob in _STATIONS if "radio" in seen.cards else ():
        pressed = f"{spell(buttons.start_menu(seen, MenuPage.POKEGEAR))}, then the radio's knob"
        yield Option(f"Tune the radio to {knob / 4 + 0.5:.1f}", None, Listen(knob), pressed)


def _after_walking(option: Option[Action], site: Site, field: Field) -> Option[Action]:
    pressed = f"{spell(buttons.to_site(site, field))} {option.buttons}".strip()
    return replace(option, action=Visit(site, option.action), buttons=pressed)
