"""The page's files and routes. The routes are the page's own, and no part of the public API."""

import io
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import TextIO

from tallgrass.cost.exports import write_csv, write_json
from tallgrass.cost.money import LIST_USD_PER_MILLION
from tallgrass.cost.statement import Query
from tallgrass.cost.totals import Costs
from tallgrass.dashboard.fleet import Fleet
from tallgrass.dashboard.glance import Glance
from tallgrass.dashboard.table import table
from tallgrass.dashboard.trends import trends
from tallgrass.dashboard.view import View
from tallgrass.protocol.errors import Unavailable
from tallgrass.system.page_server import Route, Site

DEFAULT_PORT = 7074

_Writer = Callable[[TextIO, Costs, Query, float], None]


def dashboard_site(fleet: Fleet) -> Site:
    """Each part of the page has a route that gives its HTML, so that a slow one delays no other."""
    glance = Glance(fleet)
    routes: dict[str, Route] = {
        "glance": lambda parameters: {"html": glance.html()},
        "trends": partial(_trends, fleet),
        "table": partial(_table, fleet),
        "table.csv": partial(_download, fleet, write_csv),
        "table.json": partial(_download, fleet, write_json),
    }
    page = [*(files(__package__) / "page").iterdir(), files("tallgrass.report") / "page.css"]
    return Site(page, DEFAULT_PORT, routes)


def _trends(fleet: Fleet, parameters: Mapping[str, str]) -> object:
    query = View.parse(parameters).over_time()
    return {"html": trends(fleet.costs(query), query)}


def _table(fleet: Fleet, parameters: Mapping[str, str]) -> object:
    view = View.parse(parameters)
    costs = _any_costs(fleet, view.for_table())
    # A running scorer's clock need not be this machine's. A file's ends with its server.
    is_by_ledger = view.until or costs.parts.keys() & fleet.health().keys()
    now = (costs.statement.until or 0) if is_by_ledger else time.time()
    return {"html": table(costs.statement, view, now), "partial": bool(costs.failures)}


def _download(fleet: Fleet, write: _Writer, parameters: Mapping[str, str]) -> bytes:
    query = replace(View.parse(parameters).for_table(), limit=0)
    write(out := io.StringIO(), _any_costs(fleet, query), query, LIST_USD_PER_MILLION)
    return out.getvalue().encode()


def _any_costs(fleet: Fleet, query: Query) -> Costs:
    """Raises where an empty table would pass for one with no runs."""
    if not (costs := fleet.costs(query)).parts:
        raise Unavailable("No scorer answers")
    return costs
