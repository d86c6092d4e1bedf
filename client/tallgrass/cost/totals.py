"""The costs of any number of sources as one statement, whichever of them answer."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from tallgrass.cost.sources import ScorerSource, Source
from tallgrass.cost.statement import SCORER, Query, Statement, merge
from tallgrass.protocol.errors import TallgrassError
from tallgrass.system.threads import in_thread


@dataclass(frozen=True)
class Costs:
    """The answer to a query. If a source failed, it is partial."""

    statement: Statement
    # By each source's name, its own statement with no rows.
    parts: Mapping[str, Statement]
    failures: Mapping[str, TallgrassError] = field(default_factory=dict)
    # Each source that is left out, with the one that has the same ledger.
    repeats: Mapping[str, str] = field(default_factory=dict)


def read_costs(sources: Sequence[Source], query: Query) -> Costs:
    """Read the sources side by side, and add up those that answer."""
    is_direct = len(sources) == 1 and SCORER not in query.by
    # The top rows of a sum can come from far down in each part.
    by = tuple(name for name in query.by if name != SCORER) or ("key",)
    asked = query if is_direct else replace(query, by=by, limit=0, order=None)
    futures = {source.name: in_thread(partial(source.costs, asked)) for source in sources}
    answers, failures = {}, {}
    for name, future in futures.items():
        try:
            answers[name] = future.result()
        except TallgrassError as error:
            failures[name] = error
    repeats = _repeats(answers, {one.name for one in sources if isinstance(one, ScorerSource)})
    kept = {name: one for name, one in answers.items() if name not in repeats}
    if is_direct and kept:
        [statement] = kept.values()
    else:
        statement = merge([_named(one, name, query) for name, one in kept.items()], query)
    parts = {name: replace(one, rows=()) for name, one in kept.items()}
    return Costs(statement, parts, failures, repeats)


def _repeats(statements: Mapping[str, Statement], running: Container[str]) -> dict[str, str]:
    """Of one ledger's sources, the first running scorer counts, or else the newest file."""

    def reach(name: str) -> float:
        return math.inf if name in running else statements[name].until or 0

    first: dict[str, str] = {}
    counted = {
        name: first.setdefault(statements[name].ledger_id, name)
        for name in sorted(statements, key=reach, reverse=True)
    }
    return {name: other for name, other in counted.items() if name != other}


def _named(statement: Statement, name: str, query: Query) -> Statement:
    """The statement with its source's name in each row, if the query groups by that."""
    if SCORER not in query.by:
        return statement
    at, rows = query.by.index(SCORER), statement.rows if len(query.by) > 1 else [statement.total]
    named = [row._replace(names=(*row.names[:at], name, *row.names[at:])) for row in rows]
    return replace(statement, rows=named)
