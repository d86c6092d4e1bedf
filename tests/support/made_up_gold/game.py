"""The made-up game's rules, for the stand-in console: walking, people, menus and battles.

It shares no logic with the harness. It waits in the loops, and keeps its state at the addresses,
that the harness knows from Gold.
"""

from copy import deepcopy
from dataclasses import dataclass, field

from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Direction
from tests.support.made_up_gold import world
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.screens import Screens

_FLOORS, _FRAMES_A_STEP, _STEPS_TO_A_BATTLE = '."DMH', 4, 6
_GOODS = (world.TONIC, world.NET, world.CHARM, world.SCOOTER, world.POLE)
_POCKETS = ("items", "balls", "key_items", "machines")


@dataclass
class State:
    """How a game begins. The game changes its own copy, which tests can look at."""

    place: int = world.HOME
    tile: tuple[int, int] = (2, 2)
    party: list[Mon] = field(default_factory=list)
    box: list[Mon] = field(default_factory=list)
    # Each pocket holds counts, by item or by machine.
    items: dict[int, int] = field(default_factory=dict)
    balls: dict[int, int] = field(default_factory=dict)
    key_items: dict[int, int] = field(default_factory=dict)
    machines: dict[int, int] = field(default_factory=dict)
    money: int = 1000
    # How many more letters the PC's mailbox takes.
    mailbox_room: int = 10
    badges: set[int] = field(default_factory=set)
    flags: set[int] = field(default_factory=set)
    wild: Mon = field(default_factory=lambda: Mon(world.MOTH, 3))
    # The HP that an opponent takes in each turn.
    harm: int = 3
    # By place and tile, a generator function of the game that runs when the tile is stepped on.
    scenes: dict = field(default_factory=dict)
    # Other variables, by name.
    ram: dict = field(default_factory=dict)


class MadeUpGame(Screens):
    def __init__(self, state, console):
        super().__init__(console)
        self.state, self.facing, self._steps_in_grass = deepcopy(state), Direction.DOWN, 0
        self.options_pressed = []
        self._enter(state.place, state.tile)

    def run(self):
        self.ram.clear_screen()
        for name, value in self.state.ram.items():
            self.ram[name] = value
        yield from self.menu(["BEGIN"])
        self.console.execute("SetHour")
        yield from self.dial("hHours", {"UP": 1}, 24)
        yield from self.say("Welcome to/FERNWICK!")
        while True:
            self.store()
            self.ram["wScriptRunning"] = 0
            while self.console.held not in Direction.__members__ and not self.console.pressed:
                self.console.execute("OWPlayerInput")
                yield
            button, is_new = self.console.held, self.console.take_press()
            if button in Direction.__members__:
                yield from self._walk(Direction[button], is_new)
            elif button == "START":
                yield from self._script(self._start_menu())
            elif button == "A" and (answer := self._answer()):
                yield from self._script(answer)

    def store(self):
        state, ram = self.state, self.ram
        ram.set_player(*state.tile, self.facing)
        ram.set_map(state.place, self._rows, self._people, state.flags)
        ram.set_party(state.party)
        ram.set_box(state.box)
        ram.set_pockets(state.items, state.balls, state.key_items)
        ram["wTMsHMs"] = [state.machines.get(index, 0) for index in range(57)]
        ram["wMoney"] = state.money.to_bytes(3, "big")
        ram.set_bits("wJohtoBadges", state.badges, 2)
        ram.set_bits("wEventFlags", state.flags, 256)

    def _script(self, script):
        self.store()
        self.ram["wScriptRunning"] = 1
        yield
        yield from script

    # The overworld.

    def _enter(self, place, tile):
        self.state.place, self.state.tile, self._place = place, tile, world.PLACES[place]
        self._rows = self._place.rows(is_open=world.CAVE_IS_OPEN in self.state.flags)
        self._people, self.ram["wBikeFlags"] = list(self._place.people), 0

    def warp(self, place, tile):
        yield from self.pause(8)
        self._enter(place, tile)

    def _through(self, tile):
        place, entry = self._place.warps[tile]
        x, y = list(world.PLACES[place].warps)[entry - 1]
        is_doorway = world.PLACES[place].rows(is_open=True)[y][x] == "D"
        return self.warp(place, (x, y + is_doorway))

    def _ground(self, tile):
        """None beyond the map."""
        x, y = tile
        return (
            self._rows[y][x] if 0 <= y < len(self._rows) and 0 <= x < len(self._rows[0]) else None
        )

    def _ahead(self, steps=1):
        x, y = self.state.tile
        return x + steps * self.facing.dx, y + steps * self.facing.dy

    def _person_at(self, tile):
        there = (one for one in self._people if one.flag not in self.state.flags)
        return next((one for one in there if (one.x, one.y) == tile), None)

    def _walk(self, direction, is_new):
        """A tap in a new direction only turns."""
        state, turns, self.facing = self.state, is_new and direction is not self.facing, direction
        here, ahead = self._ground(state.tile), self._ahead()
        ground, person = self._ground(ahead), self._person_at(ahead)
        if turns:
            self.store()
            yield
        elif here == "M" and direction is Direction.DOWN:
            yield from self._script(self._through(state.tile))
        elif ground is None and direction in self._place.sides:
            place, x = self._place.sides[direction]
            yield from self._step(ahead)
            self._enter(place, (x, ahead[1]))
        elif person and person.sprite == world.BOULDER and self.ram["wBikeFlags"]:
            yield from self._roll(person)
        elif ground and not person and (ground in _FLOORS or ground == here == "s"):
            yield from self._step(ahead)
            self._steps_in_grass += ground == '"'
            if scene := state.scenes.get((state.place, ahead)):
                yield from self._script(scene(self))
            elif ground in "DH":
                yield from self._script(self._through(ahead))
            elif ground == '"' and self._steps_in_grass % _STEPS_TO_A_BATTLE == 0:
                yield from self._script(self.battle([deepcopy(state.wild)], is_wild=True))
        else:
            yield

    def _step(self, tile):
        self.state.tile = tile
        self.ram.set_player(*tile, self.facing)
        yield from self.pause(_FRAMES_A_STEP)

    def _roll(self, boulder):
        self._people.remove(boulder)
        x, y = beyond = self._ahead(2)
        yield from self.pause(20)
        if self._ground(beyond) == "H":
            yield from self._script(self.say("It fell in."))
        else:
            self._people.append(boulder._replace(x=x, y=y))

    def _answer(self):
        """The script of what the player faces, if it has one."""
        scripts = {
            world.OLD_MAN: self._old_man,
            world.NURSE: self._nurse,
            world.CLERK: self._shop,
            world.SAILOR: self._sailor,
            world.BALL: self._ball,
            world.BOULDER: lambda: self._field_move(FieldMove.STRENGTH),
            "P": self._pc,
            "T": lambda: self._field_move(FieldMove.CUT),
            "s": lambda: self._field_move(FieldMove.SURF),
        }
        if (ahead := self._ahead()) in self._place.signs:
            return self.say("East to the moor.")
        person = self._person_at(ahead)
        script = scripts.get(person.sprite if person else self._ground(ahead))
        return script and script()

    def _field_move(self, move):
        x, y = self._ahead()
        if not (yield from self.ask(f"Use {move}?")):
            return
        if move is FieldMove.CUT:
            self._rows[y][x] = "."
        elif move is FieldMove.SURF:
            self.state.tile = x, y
        else:
            self.ram["wBikeFlags"] = 1

    # People.

    def _old_man(self):
        if self.state.party:
            yield from self.say("Off you go.")
        else:
            self.state.party.append(Mon())
            yield from self.say("Take this FERN.")
            yield from self.ask("Name it?", "AskGiveNicknameText")

    def _nurse(self):
        if (yield from self.ask("Have a rest?")):
            self._heal()

    def _heal(self):
        for mon in self.state.party:
            mon.hp, mon.status, mon.spent = 20, 0, 0

    def _ball(self):
        self.state.flags.add(world.BALL_IS_TAKEN)
        self.state.items[world.CHARM] = 1
        yield from self.say("You found a CHARM.")

    def _sailor(self):
        yield from self.say("Ahoy!")
        if (yield from self.battle([Mon(world.MOTH, 4), Mon(world.REED, 6)], is_wild=False)):
            self.state.badges.add(0)

    def _shop(self):
        state, ram = self.state, self.ram
        ram["wCurMartCount"], ram["wCurMartItems"] = len(_GOODS), _GOODS
        if (yield from self.menu(["BUY", "LEAVE"])) != 0:
            return
        while True:
            self.store()
            self.console.execute("BuyMenuLoop")
            chosen = yield from self.scrolling_list([world.ITEMS[item][0] for item in _GOODS])
            if chosen is None:
                return
            item, price = _GOODS[chosen], world.ITEMS[_GOODS[chosen]][1]
            self.console.execute("SelectQuantityToBuy")
            ram["wItemQuantity"], ram["wItemQuantityChange"] = 99, 1
            ram["wBuySellItemPrice"] = price.to_bytes(2, "big")
            steps, loop = {"UP": 1, "RIGHT": 10}, "BuySellToss_InterpretJoypad"
            count = yield from self.dial("wItemQuantityChange", steps, 100, loop)
            if count and (yield from self.ask(f"That is {count * price}.", "MartFinalPriceText")):
                pocket = state.balls if item == world.NET else state.items
                pocket[item] = min(pocket.get(item, 0) + count, 99)
                state.money -= count * price

    def _pc(self):
        party, box = self.state.party, self.state.box
        yield from self.say("The PC hums.")
        if (yield from self.menu(["STORAGE", "LOG OFF"])) != 0:
            return
        while (row := (yield from self.menu(["TAKE OUT", "PUT IN"]))) is not None:
            source, target = (party, box) if row else (box, party)
            self.ram["wBillsPC_CursorPosition"] = 0
            at = yield from self.dial("wBillsPC_CursorPosition", {"DOWN": 1}, len(source))
            if at is not None and (yield from self.menu(["DO IT", "CANCEL"])) == 0:
                if source[at].species == world.WISP:
                    yield from self.say("It will not go.")
                else:
                    target.append(source.pop(at))

    # The start menu.

    def _start_menu(self):
        pages = {
            "TEAM": self._team if self.state.party else None,
            "BAG": self._bag,
            "GEAR": self._gear if self.ram["wPokegearFlags"] & 0x80 else None,
            "CARD": self._options,
            "SAVE": self._options,
            "SETUP": self._options,
        }
        shown = {name: page for name, page in pages.items() if page}
        while (row := (yield from self.menu([*shown], "StartMenu.loop"))) is not None:
            if (yield from [*shown.values()][row]()):
                return

    def _options(self):
        while (button := (yield from self.button("JoyTextDelay"))) != "B":
            self.options_pressed.append(button)

    def _gear(self):
        while (button := (yield from self.button("JoyTextDelay"))) != "B":
            self.ram["wPokegearCard"] += button == "RIGHT"
            if self.ram["wPokegearCard"] == 3:
                self.ram["wRadioTuningKnob"] += {"UP": 2, "DOWN": -2}.get(button, 0)

    def _member(self, purpose=0, row=0):
        self.store()
        self.ram["wPartyMenuActionText"] = purpose
        names = [mon.name for mon in self.state.party]
        return (yield from self.menu([*names, "CANCEL"], "PartyMenuSelect", row=row))

    def _team(self):
        """Returns whether the start menu closes too."""
        party = self.state.party
        while (slot := (yield from self._member())) is not None:
            moves = [FieldMove(move) for move in party[slot].moves if move in set(FieldMove)]
            last = "MAIL" if party[slot].item == world.LETTER else "ITEM"
            row = yield from self.menu([*map(str, moves), "STATS", "SWAP", "MOVES", last])
            if row == len(moves) + 3:
                yield from self._mail(party[slot])
            elif row == len(moves) + 1:
                other = yield from self._member(row=slot)
                party[slot], party[other] = party[other], party[slot]
            elif moves[row] is FieldMove.FLY:
                point = yield from self.dial("wTownMapPlayerIconLandmark", {"UP": 1}, 2)
                place, *tile = world.LANDINGS[point]
                yield from self.warp(place, tuple(tile))
                return True
            else:
                yield from self.say(f"{party[slot].name} used/{moves[row]}.")
                return True
        return False

    def _mail(self, mon):
        row = yield from self.menu(["READ", "TAKE", "QUIT"])
        if row != 1 or not (yield from self.ask("Send it away?")):
            return
        if self.state.mailbox_room:
            mon.item, self.state.mailbox_room = 0, self.state.mailbox_room - 1
        yield from self.say("No room." if mon.item else "It is sent.")

    def _choose_item(self):
        """Returns the pocket and the item in it, or None."""
        while True:
            self.store()
            pocket = getattr(self.state, name := _POCKETS[self.ram["wCurPocket"]])
            is_machine = name == "machines"
            entries = [f"NO. {n}" if is_machine else world.ITEMS[n][0] for n in pocket]
            scroll = "wTMHMPocketScrollPosition" if is_machine else "wMenuScrollPosition"
            chosen = yield from self.scrolling_list(entries, scroll, in_bag=True)
            if not isinstance(chosen, str):
                return None if chosen is None else (pocket, [*pocket][chosen])
            turned = (self.ram["wCurPocket"] + (1 if chosen == "RIGHT" else -1)) % len(_POCKETS)
            self.ram["wCurPocket"] = self.ram["wLastPocket"] = turned

    def _bag(self):
        """Returns whether the start menu closes too."""
        while chosen := (yield from self._choose_item()):
            pocket, item = chosen
            yield from self.menu(["USE", "QUIT"])
            if pocket is self.state.machines:
                yield from self._teach()
            elif item == world.SCOOTER:
                self.ram["wPlayerState"] ^= 1
                return True
            elif item == world.POLE:
                yield from self.say(
                    "A bite!" if self._ground(self._ahead()) == "s" else "No water."
                )
                return True
            elif (slot := (yield from self._member(purpose=1))) is not None:
                self._give(item, self.state.party[slot])
        return False

    def _give(self, item, mon):
        _use_up(self.state.items, item)
        mon.hp, mon.item = (20, mon.item) if item == world.TONIC else (mon.hp, item)

    def _teach(self):
        self.ram["wPutativeTMHMMove"] = world.SPARKLE
        if not (yield from self.ask("Teach SPARKLE?")):
            return
        if (slot := (yield from self._member(purpose=3))) is None:
            return
        mon, self.ram["wCurPartyMon"] = self.state.party[slot], slot
        if (yield from self.ask("Make room?", "AskForgetMoveText")):
            self.console.execute("PrintText", "MoveAskForgetText")
            row = yield from self.menu([world.MOVES[move][0] for move in mon.moves])
            if row is None:
                yield from self.ask("Give up?", "StopLearningMoveText")
            else:
                mon.moves = (*mon.moves[:row], world.SPARKLE, *mon.moves[row + 1 :])

    # Battles. A move with any power takes 10 HP, and a win against a wild one gives a level.

    def battle(self, opponents, *, is_wild):
        """Returns whether it was won."""
        self.ram["wBattleMode"], self._is_wild = 1 if is_wild else 2, is_wild
        self._slot = next(slot for slot, mon in enumerate(self.state.party) if mon.hp)
        for number, self._foe in enumerate(opponents):
            self._show_battle()
            symbol = "BattleText_EnemyIsAboutToUseWillPlayerChangeMon"
            if number and (yield from self.ask("Swap first?", symbol, "StdBattleTextbox")):
                yield from self._send_out()
            if not (is_won := (yield from self._fight())):
                break
        if is_won and not is_wild:
            self.console.execute("WinTrainerBattle")
        self.ram["wBattleMode"] = 0
        return is_won

    def _show_battle(self):
        self.store()
        self.ram["wCurBattleMon"] = self._slot
        self.ram.set_battlers(self.state.party[self._slot], self._foe)

    def _send_out(self):
        self._show_battle()
        slot = yield from self._member(purpose=2)
        self._slot = self._slot if slot is None else slot

    def _fight(self):
        party, turns = self.state.party, (self._attack, self._switch, self._item, self._flee)
        while True:
            self._show_battle()
            chosen = yield from self.menu(["FIGHT", "TEAM", "BAG", "FLEE"], "CommonBattleMenu", 2)
            if chosen is not None and (yield from turns[chosen]()):
                return False
            ours = party[self._slot]
            if not self._foe.hp:
                self.console.execute("GiveExperiencePoints")
                ours.level += self._is_wild
                yield from self.say(f"{self._foe.name} is down.")
                return True
            ours.hp = max(0, ours.hp - self.state.harm)
            if not any(mon.hp for mon in party):
                self.console.execute("LostBattle")
                yield from self.say("All is lost.")
                self._heal()
                yield from self.warp(world.HOME, (2, 2))
                return False
            if not ours.hp:
                yield from self._send_out()

    # Each of these returns whether it ends the battle.

    def _attack(self):
        ours = self.state.party[self._slot]
        names = [world.MOVES[move][0] for move in ours.moves]
        row = yield from self.menu(names, "MoveSelectionScreen.interpret_joypad")
        ours.spent += row == 0
        # Like much of a battle's text, this waits for no button.
        yield from self.type_out(f"{ours.name} tries/{names[row]}!")
        if self._foe.species == world.WISP:
            self.console.execute("StdBattleTextbox", "DoesntAffectText")
        elif world.MOVES[ours.moves[row]][1]:
            self._foe.hp = max(0, self._foe.hp - 10)
        self.ram.clear_screen()

    def _switch(self):
        slot = yield from self._member()
        if (yield from self.menu(["SWAP", "STATS"])) == 0:
            self._slot = slot

    def _item(self):
        if not (chosen := (yield from self._choose_item())):
            return False
        yield from self.menu(["USE", "QUIT"])
        if chosen[1] == world.NET:
            _use_up(*chosen)
            if self._is_wild:
                self.state.party.append(self._foe)
                yield from self.ask("Name it?", "CaughtAskNicknameText")
            return self._is_wild
        if (slot := (yield from self._member(purpose=1))) is not None:
            self._give(chosen[1], self.state.party[slot])
        return False

    def _flee(self):
        yield from self.say("You slip away.")
        return True


def _use_up(pocket, item):
    pocket[item] -= 1
    if not pocket[item]:
        del pocket[item]
