from contextlib import ExitStack

import pytest

from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.viewer.api import Api
from tallgrass_harness.viewer.server import serving
from tests.support.viewer import recorded_battle


@pytest.fixture
def battle(tmp_path):
    return recorded_battle(tmp_path / "runs")


@pytest.fixture
def visit(page):
    """Serves a folder, and opens it in `page`."""

    def visit(folder, fragment="", *plugins):
        page.goto(stack.enter_context(serving(Api(folder, Plugins(*plugins)), 0)) + fragment)

    with ExitStack() as stack:
        yield visit
