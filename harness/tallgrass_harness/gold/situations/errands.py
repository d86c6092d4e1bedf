"""What can be done in the overworld by way of a menu."""

from collections.abc import Iterator, Sequence

from tallgrass_harness.game import Option
from tallgrass_harness.gold.actions.action import Action
from tallgrass_harness.gold.actions.start_menu import FromBag, Listen, PutFirst, UseFieldMove
from tallgrass_harness.gold.actions.storage import DEPOSIT, WITHDRAW, Transfer
from tallgrass_harness.gold.actions.walking import Visit
from tallgrass_harness.gold.observation import Field, Observation, Pocket
from tallgrass_harness.gold.situations import facts
from tallgrass_harness.gold.situations.prompt import can_learn
from tallgrass_harness.gold.world.atlas import Atlas, Exit, Spot
from tallgrass_harness.gold.world.field_moves import FieldMove
from tallgrass_harness.gold.world.geometry import Tile
from tallgrass_harness.gold.world.maps import Environment, MapId
from tallgrass_harness.gold.world.sites import FISH, USE_PC, Site

# The game's numbers for items.
_BICYCLE, _RODS = 0x07, (0x3A, 0x3B, 0x3D)
_FULL_PARTY, _FULL_BOX = 6, 20
# Where on the knob a station can be. A quarter of that, and a half, is its frequency.
_STATIONS = (16, 28, 32, 52, 64, 72, 78, 80)
# In steps, what flying is worth in time.
_FLIGHT = 40
_BAG, _PARTY = "START, the bag", "START, the party"


def flights(field: Field, atlas: Atlas) -> dict[int, Exit]:
    """From any place outdoors, by the index of the fly point."""
    found = {}
    for index in field.fly_points if FieldMove.FLY in field.moves else ():
        point = atlas.tables.fly_points[index]
        place = MapId(point.group, point.number)
        found[index] = Exit(
            f"Fly to {atlas.names[place]}", _FLIGHT, Spot(place, Tile(point.x, point.y))
        )
    return found


def field_moves(seen: Observation, field: Field, atlas: Atlas) -> Iterator[Option[Action]]:
    """Those that are used on no one tile."""

    def use(label: str, move: FieldMove, fly_point: int | None = None) -> Option[Action]:
        knowers = (
            n for n, p in enumerate(seen.party) if any(m.data.number == move for m in p.moves)
        )
        return Option(
            label, _PARTY, UseFieldMove(slot := next(knowers), seen.party[slot], move, fly_point)
        )

    if field.map.outdoors:
        yield from (
            use(f.label, FieldMove.FLY, index) for index, f in flights(field, atlas).items()
        )
    works = {
        FieldMove.FLASH: field.is_dark,
        FieldMove.DIG: field.map.has_wild_floor,
        FieldMove.TELEPORT: field.map.outdoors,
        FieldMove.SWEET_SCENT: True,
    }
    yield from (
        use(f"Use {move}", move) for move, can in works.items() if can and move in field.moves
    )


def from_the_bag(
    seen: Observation, field: Field, sites: Sequence[Site]
) -> Iterator[Option[Action]]:
    shore = next((site for site in sites if site.label == FISH), None)
    rides = field.map.outdoors or field.map.environment in (Environment.CAVE, Environment.GATE)
    rides &= field.terrain.at(field.tile) in field.terrain.land
    for pocket, items in seen.bag.items():
        for index, item in enumerate(items):
            data, action = item.data, FromBag(pocket, index)
            if data.number in _RODS:
                if shore:
                    yield Option(
                        f"{FISH} with {data.name}", f"at {shore.tile}; {_BAG}", Visit(shore, action)
                    )
            elif data.number == _BICYCLE:
                if rides:
                    yield Option(
                        f"Get {'off' if field.on_bicycle else 'on'} the {data.name}", _BAG, action
                    )
            elif data.in_field:
                yield Option(f"Use the item {data.name}", _BAG, action)
            elif data.works_when_held and seen.party:
                yield Option(f"Give {data.name} to hold", _BAG, action)
    for index, machine in enumerate(seen.machines):
        if any(can_learn(seen, pokemon, machine.move) for pokemon in seen.party):
            about = f"{machine.name}, {facts.move(machine.move)}; {_BAG}"
            yield Option(f"Teach {machine.move.name}", about, FromBag(Pocket.MACHINES, index))


def reorderings(seen: Observation) -> Iterator[Option[Action]]:
    for slot, pokemon in enumerate(seen.party):
        if slot and not pokemon.is_egg:
            yield Option(f"Put {pokemon.name} first", _PARTY, PutFirst(slot, pokemon))


def at_the_pc(seen: Observation, sites: Sequence[Site]) -> Iterator[Option[Action]]:
    pc = next((site for site in sites if site.label == USE_PC), None)
    if pc is None or not seen.party:
        return
    for slot, pokemon in enumerate(seen.party if len(seen.box) < _FULL_BOX else ()):
        if any(other.hp for n, other in enumerate(seen.party) if n != slot):
            action = Visit(pc, Transfer(DEPOSIT, slot))
            yield Option(f"Deposit {pokemon.name}", f"in the PC at {pc.tile}", action)
    for index, pokemon in enumerate(seen.box if len(seen.party) < _FULL_PARTY else ()):
        about = f"level {pokemon.level}, from the PC at {pc.tile}"
        yield Option(f"Withdraw {pokemon.name}", about, Visit(pc, Transfer(WITHDRAW, index)))


def radio(seen: Observation) -> Iterator[Option[Action]]:
    for knob in _STATIONS if "radio" in seen.cards else ():
        yield Option(f"Tune the radio to {knob / 4 + 0.5:.1f}", "START, the Pokégear", Listen(knob))
