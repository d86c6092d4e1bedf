"""Puts a stand-in for the CPU's engines into each server that has this folder on its PYTHONPATH.

Tests of ports, kills and accounts need a real gateway and a real Triton, but no real model, and
importing torch takes each of the servers' processes several seconds.
"""

import sys
from pathlib import Path

if __name__ == "sitecustomize" and {"serve", "pull"} & set(sys.orig_argv):
    import stand_in_engine

    from tallgrass_server.triton import repository

    stand_in_engine.install()
    # Triton's processes ignore PYTHONPATH.
    repository._MODEL_FILE += (
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
        "import stand_in_engine; stand_in_engine.install()\n"
    )
