"""For tests that need the user's cartridge."""

import os
from functools import cache
from pathlib import Path

import pytest

from tallgrass_harness.gold.cartridge.load import load_cartridge

ROM = os.environ.get("TALLGRASS_ROM")
needs_cartridge = pytest.mark.skipif(not ROM, reason="set TALLGRASS_ROM to a Gold cartridge")


@cache
def cartridge():
    return load_cartridge(Path(ROM))
