"""Serves the viewer's page and its routes."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files

from tallgrass.system.page_server import Site, serve_site
from tallgrass_harness.viewer.api import Api

DEFAULT_PORT = 7073


@contextmanager
def serving(api: Api, port: int | None = None) -> Iterator[str]:
    """Serve the page and give its address. With no port named, the usual or any free one."""
    site = Site((files(__package__) / "page").iterdir(), DEFAULT_PORT, api.reads, api.writes)
    with closing(api), serve_site(site, port) as address:
        yield address
