"""Plays a job in a process of its own, so that it has a core to itself and can crash alone.

The child's standard input brings its order, then the scorer's answers and the word to stop; if it
closes, the batch is dead and the child goes at once. Its standard output takes back its observer's
calls, and what it asks the scorer.
"""

import faulthandler
import gc
import io
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, Any, cast

from tallgrass import Info, Reply, Request, Scorer, TallgrassError
from tallgrass.protocol.errors import described
from tallgrass.scorers.lookup import open_scorer
from tallgrass.scorers.retry import Retrier, RetryingScorer, Stopped
from tallgrass.system.console import progress
from tallgrass.system.threads import in_thread
from tallgrass_harness.runner.crashes import Crashed, cause_of
from tallgrass_harness.runner.jobs import Job, Observer

_STOP, _ANSWER = "stop", "answer"
_FAILED, _ASK = "failed", "ask"
# At Python's usual number, all that a game has cached is walked again and again as it grows.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@dataclass(frozen=True)
class _Order:
    """What the child is to play."""

    job: Job
    # Or else it asks the batch's scorer.
    has_own_player: bool
    wait: float | None


class GameProcess:
    """In the batch: the child process of one game."""

    def __init__(self, job: Job, scorer: Scorer | None, wait: float | None) -> None:
        """With no scorer, the child makes the job's local player for itself."""
        self._scorer, self._sending = scorer, Lock()
        self._files = ExitStack()
        self._errors = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # It imports what this process does, and -P keeps the user's files from standing in.
        # In its own session, so that Ctrl-C reaches it only by way of the batch.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        self._files.enter_context(self._process)
        self._is_killed = False
        self._send(_Order(job, scorer is None, wait))

    def follow(self, observer: Observer) -> None:
        """Pass on the child's calls until it ends. Raises the game's own error, or Crashed."""
        assert self._process.stdout
        with self._files:
            failure = None
            # A kill can cut the last message short.
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    name, *arguments = pickle.load(self._process.stdout)
                    if name == _FAILED:
                        [failure] = arguments
                    elif name == _ASK:
                        # In a thread, so that a kill is seen while the scorer is waited for.
                        in_thread(partial(self._answer, *arguments))
                    else:
                        getattr(observer, name)(*arguments)
            status = self._process.wait()
            self._errors.seek(0)
            log = self._errors.read().decode(errors="replace")
        if status and not self._is_killed:
            raise Crashed(failure or cause_of(status), log)
        for line in log.splitlines():
            observer.say(line)
        if failure:
            raise failure

    def stop(self) -> None:
        self._send((_STOP, None))

    def kill(self) -> None:
        self._is_killed = True
        self._process.kill()

    def _answer(self, method: str, *arguments: object) -> None:
        try:
            self._send((_ANSWER, getattr(self._scorer, method)(*arguments)))
        except (TallgrassError, Stopped) as error:
            self._send((_ANSWER, error))
        except (Exception, SystemExit) as error:
            self._send((_ANSWER, RuntimeError(described(error))))

    def _send(self, message: object) -> None:
        assert self._process.stdin
        data = pickle.dumps(message)
        # It may have ended. Nothing is buffered, so closing the pipe cannot fail later.
        with self._sending, suppress(OSError, ValueError):
            while data:
                data = data[os.write(self._process.stdin.fileno(), data) :]


class _ObserverProxy:
    """In the child: stands in for the batch's observer."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._lock = pipe, Lock()

    def __getattr__(self, name: str) -> Any:
        return partial(self.send, name)

    def send(self, *message: object) -> None:
        with self._lock:
            self._pipe.write(pickle.dumps(message))
            self._pipe.flush()


class _ForwardedOutput(io.TextIOBase):
    """In the child: what it prints goes to the batch, which may be drawing on the terminal."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def write(self, text: str) -> int:
        for line in text.splitlines():
            self._observer.say(line)
        return len(text)


class _ScorerProxy:
    """In the child: stands in for the batch's scorer, one call at a time."""

    def __init__(self, batch: _ObserverProxy) -> None:
        self._batch, self._lock = batch, Lock()
        self.answers: SimpleQueue[Any] = SimpleQueue()

    def score(self, request: Request) -> Reply:
        return cast(Reply, self._ask("score", request))

    def info(self) -> Info:
        return cast(Info, self._ask("info"))

    def close(self) -> None:
        """The batch closes it."""

    def _ask(self, *call: object) -> object:
        with self._lock:
            self._batch.send(_ASK, *call)
            answer = self.answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer


def _read_orders(orders: IO[bytes], stop: Event, scorer: _ScorerProxy) -> None:
    try:
        while True:
            name, value = pickle.load(orders)
            stop.set() if name == _STOP else scorer.answers.put(value)
    finally:
        os._exit(1)


def _main() -> None:
    faulthandler.enable()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Not sys.stdin: Python could not close that at its exit while a thread reads it.
    orders, proxy, stop = (
        os.fdopen(os.dup(0), "rb"),
        _ObserverProxy(os.fdopen(os.dup(1), "wb")),
        Event(),
    )
    # Whatever a library prints must not land among the messages.
    os.dup2(2, 1)
    observer = cast(Observer, proxy)
    progress.file = cast(IO[str], _ForwardedOutput(observer))
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    order: _Order = pickle.load(orders)
    job, scorer = order.job, _ScorerProxy(proxy)
    Thread(target=_read_orders, args=(orders, stop, scorer), daemon=True).start()
    try:
        if order.has_own_player:
            with open_scorer(job.scorer) as player_for:
                retrier = Retrier(order.wait, stop, is_embedded=False)
                job.play(RetryingScorer(player_for(job.seed), retrier), stop, observer)
        else:
            job.play(scorer, stop, observer)
    except (TallgrassError, OSError) as error:
        proxy.send(_FAILED, error)
    except Exception as error:
        proxy.send(_FAILED, described(error))
        raise


if __name__ == "__main__":
    _main()
