"""How long `tallgrass cost` and the dashboard take on a ledger of 100,000 runs."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx

from benchmarks.rounds import Case, compare, timed
from tallgrass import Noul, Request, Usage
from tallgrass.protocol.progress import ProgressReport
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.clock import Clock
from tallgrass_server.ledger.meter import Account
from tallgrass_server.ledger.writer import LedgerWriter

RUNS = 100_000
COMMAND = [sys.executable, "-m", "tallgrass"]


class SetClock(Clock):
    """A clock that the benchmark sets."""

    now = 0.0

    def __call__(self) -> float:
        return self.now


def fill(file: Path) -> None:
    """A request and an outcome for each run, over the last day."""
    clock, request = SetClock(), Request("state", {"q": Noul()}, request_id="1")
    clock.now = time.time() - 86_400
    with LedgerWriter(accounts := Accounts(clock, clock.now, price=2), file):
        for number in range(RUNS):
            run = f"showdown-20261225-120000-seed{number}-{number * 7919:08x}"
            account, came = Account("team", run, f"batch-{number // 1000}", "bobcat"), clock.now
            call = accounts.send(account, None, 2000)
            clock.now += (seconds := 0.05 + number % 97 / 1000)
            accounts.finish(call, 2000, 0, seconds)
            accounts.answered(account, came, request, Usage(2000, 2100, 900))
            accounts.progressed(account, ProgressReport(outcome=("won", "lost")[number % 2]))
            clock.now += 0.75
            if number % 100 == 0:
                accounts.settle()


def running(*arguments: str) -> Case:
    command = [*COMMAND, *arguments]
    return timed(lambda _: subprocess.run(command, check=True, capture_output=True))


@contextmanager
def started(*arguments: str) -> Iterator[str]:
    """A command that prints an address and then serves it."""
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def main() -> None:
    minutes = count(2000)

    def part(page: str, name: str, **view: str) -> Case:
        """Each time with a range that is new, so that nothing comes from the dashboard's cache."""
        url = f"{page.partition('?')[0]}api/{name}"
        return timed(
            lambda _: web.get(url, params=view | {"since": f"{next(minutes)}m"}).raise_for_status()
        )

    with tempfile.TemporaryDirectory() as folder:
        fill(file := Path(folder, "ledger.sqlite"))
        flags = ["--model=sprout", "--grpc-port=0", "--metrics-port=0", f"--data-dir={folder}"]
        with (
            started("serve", *flags) as address,
            started("dashboard", "--port=0", scorer := f"--scorer={address}") as page,
            httpx.Client(trust_env=False, timeout=60) as web,
        ):
            cases = {
                "tallgrass --version": running("--version"),
                "cost, from the scorer": running("cost", scorer),
                "cost, from the file": running("cost", f"--ledger={file}"),
                "cost --json, every run": running("cost", scorer, "--json"),
                "dashboard, the charts": part(page, "trends"),
                "dashboard, the runs": part(page, "table"),
                "dashboard, sorted by latency": part(page, "table", sort="-p99_ms"),
                "dashboard, filtered": part(page, "table", filter="seed123"),
            }
            compare(cases, count=5)


if __name__ == "__main__":
    main()
