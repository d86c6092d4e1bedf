"""What every action is."""

from typing import Protocol

from tallgrass_harness.gold.driver import Driver


class Failed(Exception):
    """An action did not do what its option said. The message becomes a fact in the next state."""


class Interrupted(Failed):
    """By a battle, a call or a scene, which says nothing of whether the action can work."""

    def __init__(self) -> None:
        super().__init__("interrupted on the way")


class Action(Protocol):
    def run(self, driver: Driver) -> None:
        """Press buttons, and leave the game waiting. Raises Failed."""
