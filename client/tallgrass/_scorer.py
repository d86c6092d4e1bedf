"""The Scorer contract. tests/contracts/test_scorer.py runs against every implementation."""

from typing import Protocol

from tallgrass._info import Info
from tallgrass._reply import Reply
from tallgrass._request import Request


class Scorer(Protocol):
    """A request in, answers out."""

    def score(self, request: Request) -> Reply:
        """Answer every question, in order, or raise a TallgrassError."""

    def info(self) -> Info:
        """List the models and limits."""

    def close(self) -> None:
        """Let go of any connection. Closing twice is harmless."""
