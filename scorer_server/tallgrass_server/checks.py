"""What `tallgrass doctor` checks for the server."""

import shutil
import subprocess
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from tallgrass._cli.doctor import Finding
from tallgrass._install import has_extra, install_command


def check(rom: Path | None, sym: Path | None) -> Iterator[Finding]:
    if not has_extra("server"):
        yield Finding("note", "server", f"not installed; to host models: {install_command('cpu')}")
        return
    yield _triton()
    for extra, package in (("cpu", "torch"), ("gpu", "vllm")):
        if has_extra(extra):
            yield Finding("ok", package, version(package))
        else:
            yield Finding("note", package, f"not installed; to add it: {install_command(extra)}")
    yield _gpu()


def _triton() -> Finding:
    from tallgrass_server.triton.install import TRITON_VERSION, is_installed, obstacle

    if reason := obstacle():
        return Finding("note", "Triton", f"cannot run here: {reason}; use serve --in-process")
    state = "is in the cache" if is_installed() else "will be downloaded on first use (55 MB)"
    return Finding("ok", "Triton", f"{TRITON_VERSION} {state}")


def _gpu() -> Finding:
    if not shutil.which("nvidia-smi"):
        return Finding("note", "GPU", "none found; Bobcat needs one, small models do not")
    query = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    result = subprocess.run(query, capture_output=True, text=True)
    text = "; ".join((result.stdout or result.stderr).strip().splitlines())
    if result.returncode:
        return Finding("note", "GPU", f"nvidia-smi fails ({text}); check the driver")
    return Finding("ok", "GPU", text)
