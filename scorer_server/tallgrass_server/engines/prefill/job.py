"""A request inside an engine, and what runs it."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tallgrass_server.engines.contract import Prompt, Readout


@dataclass(eq=False)
class Job:
    """A request's prompts, and how far they have been computed."""

    prompts: Sequence[Prompt]
    cache_salt: str
    queued: float = field(default_factory=time.perf_counter)
    abandoned: threading.Event = field(default_factory=threading.Event)
    # So far, in the order of the prompts.
    logits: list[list[float]] = field(default_factory=list)
    computed_tokens: int = 0
    readout: Readout | None = None

    @property
    def done(self) -> bool:
        return len(self.logits) == len(self.prompts)


class Runner(Protocol):
    """Computes jobs on one model."""

    @property
    def steps(self) -> int:
        """A count that rises with each layer computed, however long a whole pass takes."""

    def run(self, job: Job, waiting: Sequence[Job]) -> list[Job]:
        """Compute the job, or stop soon after it is abandoned.

        Gives those from the front of `waiting` that started and ended along with it.
        """
