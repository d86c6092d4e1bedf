"""`tallgrass serve` as a benchmark's child process, with its ledger and metrics on."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from tallgrass import ScorerError


class Server(NamedTuple):
    """A running `tallgrass serve`."""

    address: str
    process: psutil.Process


@contextmanager
def serving(*flags: str, python: str = sys.executable) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        ports = ["--grpc-port=0", "--http-port=0", "--metrics-port=0", f"--data-dir={folder}"]
        command = [python, "-P", "-m", "tallgrass", "serve", *ports, *flags]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                if not (address := process.stdout.readline().strip()):
                    raise ScorerError("the scorer did not start; the cause is above")
                yield Server(address, process)
            finally:
                process.terminate()
