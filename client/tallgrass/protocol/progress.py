"""What a client can tell its scorer of a game, for the scorer's ledger and metrics."""

from dataclasses import dataclass

from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InvalidRequest
from tallgrass.protocol.request import check_id

OUTCOMES = ("won", "lost", "tied", "finished", "stuck", "limit", "interrupted")
# Stands for the outcome of a game that has none yet.
PLAYING = "playing"


@dataclass(frozen=True)
class ProgressReport:
    """How far a game has come since its last report."""

    run_id: str = ""
    batch_id: str = ""
    # Both count from the run's last report. Badges are None in a game that has none.
    new_decisions: int = 0
    new_badges: int | None = None
    # Empty while the game goes on.
    outcome: str = ""
    # The name that the game asks for. Empty for the scorer's default.
    model: str = ""

    def __post_init__(self) -> None:
        check_id(self.run_id, "a run id")
        check_id(self.batch_id, "a batch id")
        if not isinstance(self.model, str):
            raise InvalidRequest(f"a model's name is a string, not {quote(self.model)}")
        for count in (self.new_decisions, 0 if self.new_badges is None else self.new_badges):
            if type(count) is not int or not 0 <= count < 2**32:
                raise InvalidRequest(f"a count is a whole number, 0 or more, not {quote(count)}")
        if self.outcome not in ("", *OUTCOMES):
            raise InvalidRequest(
                f"an outcome is one of {', '.join(OUTCOMES)}, not {quote(self.outcome)}"
            )
