"""The tritonserver process: started on a private socket, watched, and stopped without a trace."""

import asyncio
import os
import secrets
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tallgrass.protocol.errors import ScorerError
from tallgrass_server.engines import parent_death
from tallgrass_server.triton.address import SocketAddress
from tallgrass_server.triton.install import python_library_folder

# What LD_LIBRARY_PATH was before Triton needed it changed, for the model to put back.
USUAL_LIBRARY_PATH = "TALLGRASS_USUAL_LIBRARY_PATH"

_POLL_SECONDS = 0.1
_START_POLL_SECONDS = 0.01
# vLLM takes several seconds to unload, and on a busy machine so does torch.
_STOP_SECONDS = 18
_SHARED_MEMORY = Path("/dev/shm")
# Triton puts its port after any address, so that ends a socket's name too.
_PORT = ":8001"


class TritonProcess:
    """A tritonserver that this process owns."""

    def __init__(
        self, home: Path, repository: Path, log: Path, scripts: Path | None = None
    ) -> None:
        """`scripts` is the bin folder of the model's Python environment; by default ours."""
        self._home, self._repository, self._log = home.absolute(), repository.absolute(), log
        self._scripts = scripts or Path(sysconfig.get_path("scripts"))
        self._memory_prefix = f"tallgrass_{os.getpid()}_{secrets.token_hex(8)}_"
        # Not in $TMPDIR, since a socket's path can have only 107 bytes.
        self._private = _SHARED_MEMORY / f"{self._memory_prefix}socket"
        self.address = SocketAddress.of(self._private / f"triton{_PORT}")
        self._process: subprocess.Popen[bytes] | None = None
        self._workers: list[psutil.Process] = []

    async def start(self) -> None:
        """Return once Triton listens, which it does after it has tried to load every model."""
        # Triton checks no key and bills nothing, so no other user may reach it.
        self._private.mkdir(mode=0o700)
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(  # noqa: ASYNC220
                [
                    sys.executable,
                    "-I",
                    "-S",
                    parent_death.__file__,
                    str(os.getpid()),
                    *self._command(),
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._environment(),
                # Triton's Python imports from its current folder first, where users keep files.
                cwd=self._private,
                start_new_session=True,
            )
        while not await self._listens():
            if (status := self._process.poll()) is not None:
                last = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise ScorerError(f"Triton stopped with status {status}: {last} (see {self._log})")
            await asyncio.sleep(_START_POLL_SECONDS)
        self._workers = _model_processes(self._process.pid)

    async def wait_for_fault(self) -> str:
        """Return once a process has died. Triton reports itself healthy after a model's has."""
        assert self._process
        while self._process.poll() is None:
            if not all(map(_alive, self._workers)):
                return "a model's process died"
            await asyncio.sleep(_POLL_SECONDS)
        return f"Triton stopped with status {self._process.returncode}"

    def kill(self) -> None:
        """End Triton and all that it has started, at once."""
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._workers = []

    async def stop(self) -> None:
        """Let a sound Triton finish; kill one that is loading or broken, since it would hang."""
        if (process := self._process) is None:
            return
        try:
            if self._workers and all(map(_alive, self._workers)):
                process.terminate()
                deadline = time.monotonic() + _STOP_SECONDS
                while process.poll() is None and time.monotonic() < deadline:  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            self.kill()
            process.wait()
            self._process = None
            self._free_shared_memory()

    def _free_shared_memory(self) -> None:
        shutil.rmtree(self._private, ignore_errors=True)
        for leftover in _SHARED_MEMORY.glob(f"{self._memory_prefix}*"):
            leftover.unlink(missing_ok=True)

    async def _listens(self) -> bool:
        try:
            _, writer = await asyncio.open_unix_connection(self.address.path)
        except OSError:
            return False
        writer.close()
        return True

    def _command(self) -> list[str]:
        return [
            str(self._home / "bin/tritonserver"),
            f"--model-repository={self._repository}",
            f"--backend-directory={self._home / 'backends'}",
            f"--backend-config=python,shm-region-prefix-name={self._memory_prefix}",
            f"--grpc-address={self.address.target.removesuffix(_PORT)}",
            "--allow-http=false",
            "--allow-metrics=false",
            "--disable-auto-complete-config",
            # Only CPU tensors cross Triton, so its pools would waste memory.
            "--pinned-memory-pool-byte-size=0",
            "--cuda-memory-pool-byte-size=0:0",
            # vLLM sizes its cache from the free memory, so two models must not load at once.
            "--model-load-thread-count=1",
            # Stay up after a failed load, so that the gateway can ask why.
            "--exit-on-error=false",
            f"--exit-timeout-secs={_STOP_SECONDS - 3}",
        ]

    def _environment(self) -> dict[str, str]:
        """Triton's environment. A model finds its packages through the first python3 on PATH."""
        environment = {**os.environ, USUAL_LIBRARY_PATH: os.environ.get("LD_LIBRARY_PATH", "")}
        for name, first in (("PATH", self._scripts), ("LD_LIBRARY_PATH", python_library_folder())):
            environment[name] = os.pathsep.join(filter(None, [str(first), os.environ.get(name)]))
        return environment


def _model_processes(triton: int) -> list[psutil.Process]:
    """Each model's stub, and vLLM's engine cores. Others, such as compilers, come and go."""
    found = []
    for process in psutil.Process(triton).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.ppid() == triton or process.name().startswith("VLLM::"):
                found.append(process)
    return found


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
