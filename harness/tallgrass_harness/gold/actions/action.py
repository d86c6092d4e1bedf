"""What every action is."""

from typing import Protocol

from tallgrass_harness.gold.driver import Driver


class Failed(Exception):
    """An action did not do what its option said. The message becomes a fact in the next state."""


class Action(Protocol):
    def run(self, driver: Driver) -> None:
        """Press buttons, and leave the game waiting. Raises Failed."""
