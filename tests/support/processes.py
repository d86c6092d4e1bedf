"""Running the real command, and real servers."""

import asyncio
import gc
import io
import os
import re
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from contextlib import asynccontextmanager, chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tallgrass.cli.main import main
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton import install
from tallgrass_server.triton.process import TritonProcess
from tallgrass_server.triton.repository import write_model

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sysconfig.get_path("scripts"), "tallgrass"))
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("TALLGRASS_", "OTEL_"))}
# For a server whose model is beside the point. It then starts in a fifth of the time.
STAND_IN = ENVIRONMENT | {"PYTHONPATH": str(ROOT / "tests/support/stand_in")}

needs_triton = pytest.mark.skipif(bool(install.obstacle()), reason=f"Triton: {install.obstacle()}")
needs_vllm = pytest.mark.skipif(not find_spec("vllm"), reason="vLLM is not installed")


def tallgrass(*arguments, **options):
    command = [COMMAND, *map(str, arguments)]
    options = {"env": ENVIRONMENT, **options}
    return subprocess.run(command, capture_output=True, text=True, **options)


def invoke(*arguments, env=ENVIRONMENT, cwd=".", input=""):
    """As `tallgrass`, but in this process, for where a process of its own is beside the point."""
    output, errors, status = io.StringIO(), io.StringIO(), 0
    with (
        patch.object(sys, "argv", ["tallgrass", *map(str, arguments)]),
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode()))),
        patch.dict(os.environ, env, clear=True),
        chdir(cwd),
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        usual = signal.getsignal(signal.SIGTERM)
        try:
            main()
        except SystemExit as ending:
            status = ending.code or 0
        finally:
            signal.signal(signal.SIGTERM, usual)
            gc.unfreeze()
    return subprocess.CompletedProcess(arguments, status, output.getvalue(), errors.getvalue())


def with_defaults(arguments, *defaults):
    """The arguments, and each `--flag=value` that they do not give, since none may come twice."""
    given = {str(argument).partition("=")[0] for argument in arguments}
    return [*(one for one in defaults if one.partition("=")[0] not in given), *map(str, arguments)]


def assert_refused(result, *phrases, status=2):
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    assert result.stdout == ""
    for phrase in phrases:
        assert phrase in result.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    """The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def running(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if alive(process)]


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    log: Path
    key: str = ""

    @property
    def target(self):
        return self.address.removeprefix("grpc://")

    @property
    def http(self):
        return re.search(r"System One at (\S+)", self.log.read_text())[1]

    @property
    def metrics_url(self):
        return re.search(r"Metrics at (\S+)", self.log.read_text())[1]

    def named(self, prefix):
        return next(process for process in self.family() if process.name().startswith(prefix))

    @contextmanager
    def frozen(self):
        """Triton stands still, so that what is sent stays in the queue."""
        triton = self.named("tritonserver")
        triton.suspend()
        try:
            yield
        finally:
            triton.resume()

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def samples(self):
        headers = {"authorization": f"Bearer {self.key}"} if self.key else {}
        response = httpx.get(self.metrics_url, headers=headers, trust_env=False)
        families = text_string_to_metric_families(response.text)
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        found = (s.value for s in self.samples() if (s.name, s.labels) == (name, labels))
        return next(found, None)

    def is_ready(self):
        try:
            return httpx.get(f"{self.http}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False


@contextmanager
def serving(folder, *arguments, key="", **options):
    log = folder / "serve.log"
    ports = ["--grpc-port=0", "--http-port=0", "--metrics-port=0", f"--data-dir={folder}"]
    command = [COMMAND, "serve", *with_defaults(arguments, *ports)]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            **{"env": ENVIRONMENT, **options},
        ) as process,
    ):
        try:
            address = process.stdout.readline().strip()
            assert address, log.read_text()
            yield Server(process, address, log, key)
        finally:
            process.terminate()


@asynccontextmanager
async def triton_of(repository, models=(), scripts=None):
    """A bare tritonserver on a repository, to which `models` (name to settings) are added."""
    for name in models:
        write_model(repository, name, models[name])
    log = repository.with_suffix(".log")
    process = TritonProcess(await asyncio.to_thread(install.install), repository, log, scripts)
    try:
        await process.start()
        yield process.address
    finally:
        await process.stop()


def instant_triton(folder, name="instant", settings=None, fault=""):
    """A Triton with the benchmark's engine that answers at once. `fault` is code to change it."""
    entry = write_model(folder / "repository", name, settings or EngineSettings("", "", {}))
    source = (ROOT / "benchmarks/instant_model.py").read_text(encoding="utf-8")
    (entry / "1/model.py").write_text(source + fault, encoding="utf-8")
    return triton_of(entry.parent)
