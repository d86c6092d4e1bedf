"""A dashboard in this process, and what its page says."""

from contextlib import contextmanager

from tallgrass.cost.sources import open_sources
from tallgrass.dashboard.fleet import Fleet
from tallgrass.dashboard.site import dashboard_site
from tallgrass.system.page_server import serve_site


@contextmanager
def dashboard(scorers=(), ledgers=(), port=0):
    with (
        open_sources(scorers, ledgers, 60) as sources,
        serve_site(dashboard_site(Fleet(sources)), port) as address,
    ):
        yield address


def cells(page, column):
    """The locator of one column's cells, by the name that it sorts by."""
    header = f"//th[a/@id='by-{column}']"
    return page.locator(f"//tbody/tr/td[count({header}/preceding-sibling::th) + 1][{header}]")


def figure(page, panel):
    return page.locator(f'[data-name="{panel}"] > b')
