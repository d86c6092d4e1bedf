"""The embedded scorer: `tallgrass serve` as a child process that lives as long as a command."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from typing import Any

from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError, ScorerError
from tallgrass.protocol.request import Request
from tallgrass.scorers.domain import sprout_domain
from tallgrass.system.console import progress
from tallgrass.system.install import SERVER_EXTRA
from tallgrass.system.threads import in_thread

# What it loads when no model is named. Unless it is named, it answers only what it was made for.
DEFAULT_MODEL = "sprout"

_BAD_INPUT = 2
_STOP_SECONDS = 30
_LAST_MESSAGE_SECONDS = 1


class EmbeddedScorer:
    """The server's process. It stops when its input closes, so it goes even if this one is killed.

    One that is started `early`, while its command still checks its input, says nothing and does
    not download Triton until its address is asked for.
    """

    def __init__(self, models: Sequence[str], *, early: bool = False) -> None:
        # -P keeps the user's files from standing in for modules.
        command = [sys.executable, "-P", "-m", "tallgrass", "serve", "--embedded"]
        # In its own session, so that Ctrl-C lets the caller finish its files before this goes.
        self._server = subprocess.Popen(
            command + [f"--model={model}" for model in models],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if early else None,
            start_new_session=True,
        )
        self._relay: Future[None] | None = None

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Give its address once it is ready, and stop it afterwards."""
        server = self._server
        assert server.stdin
        assert server.stdout
        with closing(self):
            self._relay = in_thread(self._pass_on_messages)
            with suppress(OSError):
                server.stdin.write(b"\n")
            if not (address := server.stdout.readline().decode().strip()):
                kind = InputError if server.wait() == _BAD_INPUT else ScorerError
                raise kind("the embedded scorer did not start; the cause is above")
            yield address

    def close(self) -> None:
        with self._server as server:
            assert server.stdin
            if self._relay is None:
                # While it imports, it does not yet watch its input.
                server.terminate()
            server.stdin.close()
            try:
                server.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()
            if self._relay:
                wait([self._relay], _LAST_MESSAGE_SECONDS)

    def _pass_on_messages(self) -> None:
        for line in self._server.stderr or ():
            progress.print(line.decode(errors="replace").rstrip("\r\n"))


@contextmanager
def embedded_scorer(models: Sequence[str]) -> Iterator[str]:
    """Start the server with these models, and give its address once ready."""
    SERVER_EXTRA.require("The embedded scorer")
    with EmbeddedScorer(models).serving() as address:
        yield address


def check_starts_no_download(request: Request, source: object) -> None:
    """Refuse a model that only a file names, and no flag. `source` says where the request is."""
    if request.model not in ("", DEFAULT_MODEL):
        raise InputError(
            f"{source} asks for the model {quote(request.model)}, and a file alone starts no "
            "download. Name it with --model too, or name a server that hosts it with --scorer"
        )


def check_suits_sprout(details: Mapping[str, Any], how_to_name: str = "with --model NAME") -> None:
    """Refuse a game, given by its fields of run.json, that the default model was not made for."""
    if other := sprout_domain().mismatch(details):
        raise InputError(
            f"the embedded scorer's default model, {DEFAULT_MODEL}, was not made for {other}, and "
            f"its answers would mean nothing. Name a model {how_to_name} ({DEFAULT_MODEL} too is "
            "then taken), or another scorer: --scorer random needs no model"
        )
