from functools import cache
from types import SimpleNamespace

import pytest

from tallgrass_harness.games.showdown import factory

_load_dex = cache(factory.load_dex)


@pytest.fixture
def shared_simulator(showdown_factory, monkeypatch):
    """Commands that run in this process use the tests' simulator, and start no Node process."""
    simulator = showdown_factory.simulator
    shared = SimpleNamespace(process=simulator.process, package=simulator.package, close=lambda: 0)
    monkeypatch.setattr(factory, "Simulator", lambda: shared)
    monkeypatch.setattr(factory, "load_dex", lambda _, name: _load_dex(simulator, name))
