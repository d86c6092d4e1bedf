"""The embedded scorer: `tallgrass serve` as a child process that lives as long as a command."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError, ScorerError
from tallgrass.protocol.request import Request
from tallgrass.scorers.domain import sprout_domain
from tallgrass.system.install import SERVER_EXTRA

# What it loads when no model is named. Unless it is named, it answers only what it was made for.
DEFAULT_MODEL = "sprout"

_BAD_INPUT = 2
_STOP_SECONDS = 30


@contextmanager
def embedded_scorer(models: Sequence[str]) -> Iterator[str]:
    """Start the server with these models, and give its address once ready.

    The server stops when its standard input closes, so it goes even if this process is killed.
    """
    SERVER_EXTRA.require("The embedded scorer")
    # -P keeps the user's files from standing in for modules.
    command = [sys.executable, "-P", "-m", "tallgrass", "serve", "--embedded"]
    command += [f"--model={model}" for model in models]
    # In its own session, so that Ctrl-C lets the caller finish its files before the scorer goes.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        assert server.stdin
        assert server.stdout
        try:
            address = server.stdout.readline().strip()
            if not address:
                kind = InputError if server.wait() == _BAD_INPUT else ScorerError
                raise kind("the embedded scorer did not start; the cause is above")
            yield address
        finally:
            server.stdin.close()
            try:
                server.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()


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
