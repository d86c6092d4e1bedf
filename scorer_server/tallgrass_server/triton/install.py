"""Gets the real tritonserver, out of NVIDIA's nvidia-pytriton wheel.

The wheel pins numpy below 2, so it is unpacked into the user's cache and never installed.
"""

import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from tallgrass.protocol.errors import TallgrassError
from tallgrass.system.console import progress
from tallgrass.transport.proxy import proxy_note

_WHEEL = "nvidia-pytriton==0.7.0"
_SHA256 = {
    "x86_64": "21f063ff93bb426d0c06b7a55e7eb9efcfe62c0dddd9a908e9877e18710128df",
    "aarch64": "f99e07ee56fe065337453956afba17d2673e02ec6a632c3de26ce6e7b32a0898",
}
_GLIBC = (2, 35)
_NEWEST_PYTHON = (3, 13)
_PYTHON = sysconfig.get_python_version()
_HOME = Path("pytriton/tritonserver")
_STUB = "triton_python_backend_stub"

TRITON_VERSION = "2.51.0"


def obstacle() -> str | None:
    """Why the bundled Triton cannot run on this machine, if it cannot."""
    if sys.platform != "linux" or platform.machine() not in _SHA256:
        return f"it needs Linux on x86-64 or Arm64, not {platform.system()} {platform.machine()}"
    library, version = platform.libc_ver()
    if library != "glibc" or tuple(map(int, version.split(".")[:2])) < _GLIBC:
        return f"it needs glibc 2.35 or later, not {library or 'another C library'} {version}"
    if sys.version_info[:2] > _NEWEST_PYTHON:
        return f"it supports Python up to 3.13, not {_PYTHON}"
    if python_library_folder() is None:
        return f"it needs libpython{_PYTHON}.so, which this Python lacks"
    return None


def python_library_folder() -> Path | None:
    """Where this Python's shared library is. Unless told, Triton would load the system's."""
    configured = Path(sysconfig.get_config_var("LIBDIR") or "")
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    folders = (configured, configured / multiarch, Path(sys.base_prefix, "lib"))
    return next((f for f in folders if (f / f"libpython{_PYTHON}.so.1.0").exists()), None)


def _folder() -> Path:
    return user_cache_path("tallgrass") / f"triton-{TRITON_VERSION}-python{_PYTHON}"


def is_installed() -> bool:
    return (_folder() / _HOME / "bin/tritonserver").exists()


def install() -> Path:
    """Give the folder that holds bin/tritonserver and backends/, getting it on first use."""
    if reason := obstacle():
        raise TallgrassError(
            f"Triton cannot run here: {reason}. Use --in-process, or --triton HOST:PORT"
        )
    folder = _folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_installed():
            progress.print(f"Getting Triton {TRITON_VERSION} (55 MB) into {folder}")
            # Renamed only when whole, so that an interrupted install is never taken for one.
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _unpack(_download(Path(scratch)), Path(scratch, "unpacked"))
                shutil.rmtree(folder, ignore_errors=True)
                Path(scratch, "unpacked").rename(folder)
    return folder / _HOME


def _download(scratch: Path) -> Path:
    """Download the wheel with pip, which knows the user's index and proxy and checks the hash."""
    requirement = scratch / "requirement.txt"
    requirement.write_text(f"{_WHEEL} --hash=sha256:{_SHA256[platform.machine()]}\n")
    flags = ["--no-deps", "--only-binary=:all:", "--require-hashes", "--quiet", f"--dest={scratch}"]
    command = [sys.executable, "-P", "-m", "pip", "download", *flags, "-r", str(requirement)]
    pip = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if pip.returncode:
        errors = [line for line in pip.stderr.splitlines() if line.startswith("ERROR")]
        cause = (errors or pip.stderr.splitlines() or ["no message"])[-1]
        raise TallgrassError(
            f"pip cannot download {_WHEEL} ({cause}){proxy_note()}. --in-process needs no Triton"
        )
    return next(scratch.glob("*.whl"))


def _unpack(wheel: Path, target: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)
    home = target / _HOME
    stub = (home / "python_backend_stubs" / _PYTHON / _STUB).rename(
        home / "backends/python" / _STUB
    )
    for program in (stub, home / "bin/tritonserver"):
        program.chmod(0o755)
