"""The scorers and ledgers that the page shows: which of them answer, and their costs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from tallgrass.cost.sources import ScorerSource, Source
from tallgrass.cost.statement import Query, top_rows
from tallgrass.cost.totals import Costs, read_costs
from tallgrass.dashboard.cache import Cache
from tallgrass.protocol.errors import Overloaded, TallgrassError, Unavailable
from tallgrass.protocol.server_status import ServerStatus
from tallgrass.transport.failures import NoSuchCall

# So reading one view of a large ledger takes a tenth of a scorer's time, or less.
_REST = 9


@dataclass(frozen=True)
class Health:
    """A scorer's newest status, if it ever gave one, and why it gives none now, if it does not."""

    status: ServerStatus | None = None
    # When that status came.
    seen: float = 0
    failure: TallgrassError | None = None


class Fleet:
    """Reads the sources for the page. A scorer that does not answer holds up no other."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._scorers = [source for source in sources if isinstance(source, ScorerSource)]
        self._answers = {scorer.name: Health() for scorer in self._scorers}
        self._statuses: Cache[None] = Cache()
        self._costs: Cache[Costs] = Cache(_REST)

    def health(self) -> dict[str, Health]:
        """Of each running scorer, by its name."""
        entries = [self._statuses.entry(one.name, partial(self._ask, one)) for one in self._scorers]
        unheard = Health(failure=Unavailable("it has not answered yet"))
        return {
            scorer.name: self._answers[scorer.name] if entry.latest().done() else unheard
            for scorer, entry in zip(self._scorers, entries, strict=True)
        }

    def costs(self, query: Query) -> Costs:
        """The costs of the sources that answer, perhaps from a moment ago."""
        lost = {name: one.failure for name, one in self.health().items() if one.failure}
        sources = tuple(source for source in self.sources if source.name not in lost)
        # Several are read whole in any case, and one such reading serves every order.
        asked = query if len(sources) == 1 else replace(query, order=None, limit=0)
        entry = self._costs.entry((sources, asked), partial(read_costs, sources, asked))
        costs = entry.latest().result()
        statement = replace(costs.statement, rows=top_rows(costs.statement.rows, query))
        return replace(costs, statement=statement, failures={**lost, **costs.failures})

    def _ask(self, scorer: ScorerSource) -> None:
        try:
            self._answers[scorer.name] = Health(scorer.status(), time.time())
        except (Overloaded, NoSuchCall):
            # It lives, so its costs can still be read.
            self._answers[scorer.name] = replace(self._answers[scorer.name], failure=None)
        except TallgrassError as error:
            self._answers[scorer.name] = replace(self._answers[scorer.name], failure=error)
