"""The maps that the player is not on, as they would be on entering them now."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from sys import intern
from typing import NamedTuple

from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.cartridge.tables import Tables
from tallgrass_harness.games.gold.observation import Field, MapObject, is_set
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Direction, Tile
from tallgrass_harness.games.gold.world.maps import Map, MapId, read_maps
from tallgrass_harness.games.gold.world.names import name_maps
from tallgrass_harness.games.gold.world.objects import name_objects
from tallgrass_harness.games.gold.world.scripts import changed_blocks
from tallgrass_harness.games.gold.world.sites.find import all_labels, find_sites
from tallgrass_harness.games.gold.world.sites.ground import moves_with_a_use
from tallgrass_harness.games.gold.world.sites.reach import Site, Use
from tallgrass_harness.games.gold.world.terrain import BORDER_BLOCKS, DOORWAYS, Terrain

_CODES = 256


class Spot(NamedTuple):
    """A tile of one map."""

    place: MapId
    tile: Tile


class Exit(NamedTuple):
    """A way off a map: its option's label, the steps to it, and where it comes out."""

    label: str
    steps: int
    arrival: Spot


class Region(NamedTuple):
    """What can be reached from one spot without leaving its map."""

    # The steps to each site, by label.
    sites: dict[str, int]
    exits: list[Exit]


class _Layout(NamedTuple):
    terrain: Terrain
    objects: tuple[MapObject, ...]
    # Those of the flags that decide whether a sign is there.
    flags: bytes
    # Those that have a use there.
    moves: frozenset[FieldMove]


class Atlas:
    """All of a cartridge's maps, with their names and what can be reached in each."""

    def __init__(self, cartridge: Cartridge) -> None:
        self._cartridge, self.tables = cartridge, Tables(cartridge)
        self.maps = read_maps(cartridge)
        self.names = name_maps(self.maps)
        self.places = {name: place for place, name in self.names.items()}
        self._permissions = cartridge.read(cartridge.profile["CollisionPermissionTable"], _CODES)
        self.terrain = lru_cache(maxsize=512)(self._terrain)
        self._layout = lru_cache(maxsize=2048)(self._find_layout)
        self._objects = lru_cache(maxsize=1024)(self._name_objects)
        self._region = lru_cache(maxsize=8192)(self._find_region)
        self._blocks = cache(self._with_border)
        self.exits_apart = lru_cache(maxsize=16)(self._exits_apart)

    def region(self, spot: Spot, now: Field) -> Region:
        """What can be reached from a spot. Only a change that bears on its map finds it anew."""
        layout = self._layout(spot.place, now.flags, now.variable_sprites)
        return self._region(spot, layout, now.moves & layout.moves)

    def region_of(self, field: Field, sites: Sequence[Site]) -> Region:
        exits = [
            Exit(intern(site.label), len(site.route), arrival)
            for site in sites
            if site.use is Use.LEAVE and (arrival := self._arrival(field.map, site))
        ]
        return Region({intern(site.label): len(site.route) for site in sites}, exits)

    def labels(self, place: MapId) -> list[str]:
        """The labels of all that can ever be on a map. A sprite that changes is "someone"."""
        map_ = self.maps[place]
        shown = [True] * len(map_.placed)
        objects = name_objects(map_.placed, shown, bytes(16), self.tables, place)
        terrain, moves = self.terrain(place, self._blocks(place)), frozenset(FieldMove)
        field = Field(map_, terrain, Tile(0, 0), Direction.DOWN, objects, None, bytes(256), moves)
        return all_labels(field, self.names)

    def _exits_apart(self, goal: MapId) -> Mapping[MapId, int]:
        """By map, how many exits lie between it and the goal, were nothing in the way."""
        leads_to = defaultdict(list)
        for one in self.maps.values():
            neighbours = [connection.to for connection in one.connections.values()]
            for other in [warp.destination for warp in one.warps] + neighbours:
                leads_to[other].append(one.id)
        apart, frontier = {goal: 0}, deque([goal])
        while frontier:
            for other in leads_to[place := frontier.popleft()]:
                if other not in apart:
                    apart[other] = apart[place] + 1
                    frontier.append(other)
        return apart

    def _terrain(self, place: MapId, blocks: bytes) -> Terrain:
        map_ = self.maps[place]
        return Terrain.from_blocks(
            blocks, map_.width, map_.height, map_.collisions, self._permissions
        )

    def _name_objects(
        self, place: MapId, shown: Sequence[bool], variable_sprites: bytes
    ) -> tuple[MapObject, ...]:
        return name_objects(self.maps[place].placed, shown, variable_sprites, self.tables, place)

    def _find_layout(self, place: MapId, flags: bytes, variable_sprites: bytes) -> _Layout:
        map_, blocks = self.maps[place], bytearray(self._blocks(place))
        if map_.changes:
            for x, y, block in changed_blocks(
                self._cartridge, map_.changes, lambda n: is_set(flags, n)
            ):
                blocks[_index(map_, x, y)] = block
        shown = tuple(one.flag is None or not is_set(flags, one.flag) for one in map_.placed)
        objects = self._objects(place, shown, variable_sprites)
        relevant = sum(1 << n for s in map_.signs if (n := s.flag) is not None and is_set(flags, n))
        kept = relevant.to_bytes(len(flags) + 1, "little")
        terrain = self.terrain(place, bytes(blocks))
        return _Layout(terrain, objects, kept, moves_with_a_use(terrain, objects))

    def _find_region(self, spot: Spot, layout: _Layout, moves: frozenset[FieldMove]) -> Region:
        place, tile = spot
        if layout.terrain.at(tile) in DOORWAYS:
            tile = tile.step(Direction.DOWN)
        terrain, objects, flags, _ = layout
        field = Field(self.maps[place], terrain, tile, Direction.DOWN, objects, None, flags, moves)
        return self.region_of(field, find_sites(field, self.names))

    def _arrival(self, map_: Map, site: Site) -> Spot | None:
        """Where an exit comes out. One that is set as the game runs is known only on its map."""
        if site.warp is None:
            direction = site.route[-1].direction
            connection = map_.connections[direction]
            return Spot(connection.to, connection.beyond(site.tile, direction))
        if site.destination not in self.maps:
            return None
        warps = self.maps[site.destination].warps
        if site.warp.destination is None:
            back = (Spot(site.destination, w.tile) for w in warps if w.destination == map_.id)
            return next(back, None)
        if not 0 < site.warp.entry <= len(warps):
            return None
        return Spot(site.warp.destination, warps[site.warp.entry - 1].tile)

    def _with_border(self, place: MapId) -> bytes:
        """A map's blocks as the game holds them, with each neighbour's first beside them."""
        map_ = self.maps[place]
        blocks = bytearray(_index(map_, -BORDER_BLOCKS, map_.height + BORDER_BLOCKS))
        for y in range(map_.height):
            start = _index(map_, 0, y)
            blocks[start : start + map_.width] = map_.blocks[y * map_.width : (y + 1) * map_.width]
        edges = {
            Direction.UP: [(x, -1) for x in range(map_.width)],
            Direction.DOWN: [(x, map_.height) for x in range(map_.width)],
            Direction.LEFT: [(-1, y) for y in range(map_.height)],
            Direction.RIGHT: [(map_.width, y) for y in range(map_.height)],
        }
        for direction, connection in map_.connections.items():
            other = self.maps[connection.to]
            for x, y in edges[direction]:
                there = connection.beyond(Tile(2 * x, 2 * y), direction)
                column, row = there.x // 2, there.y // 2
                if 0 <= column < other.width and 0 <= row < other.height:
                    blocks[_index(map_, x, y)] = other.blocks[row * other.width + column]
        return bytes(blocks)


def _index(map_: Map, x: int, y: int) -> int:
    return (y + BORDER_BLOCKS) * (map_.width + 2 * BORDER_BLOCKS) + x + BORDER_BLOCKS


@cache
def atlas_of(cartridge: Cartridge) -> Atlas:
    """The atlas of a cartridge. All games on it share one, and what it has worked out."""
    return Atlas(cartridge)
