"""What a run's folder may not decide alone, since it can come from someone else.

That is where a secret goes, and which model this machine downloads or loads.
"""

import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from tallgrass import InputError
from tallgrass.protocol.address import DEFAULT_HTTP_PORT, DEFAULT_PORT, split_names
from tallgrass.runs.records import Settings
from tallgrass.scorers.embedded import DEFAULT_MODEL
from tallgrass.scorers.lookup import EMBEDDED
from tallgrass.system.console import printable
from tallgrass.transport.credentials import API_KEY
from tallgrass_harness.plugins.use import Use

_DEFAULT_SCORERS = {
    address
    for host in ("127.0.0.1", "localhost", "[::1]")
    for address in (
        f"{host}:{DEFAULT_PORT}",
        f"grpc://{host}",
        f"grpc://{host}:{DEFAULT_PORT}",
        f"http://{host}:{DEFAULT_HTTP_PORT}",
    )
}


def uses_of(scorer: str, settings: Settings) -> Iterator[Use]:
    """What playing with these needs leave for. With no key to send, any address may be used."""
    if scorer == EMBEDDED:
        for role, model in (("model", settings.model), ("battle-model", settings.battle_model)):
            if model not in ("", DEFAULT_MODEL):
                yield Use(role, model, "would be downloaded or loaded")
    elif ":" in scorer and os.environ.get(API_KEY, "").strip():
        for address in split_names(scorer):
            use = Use("scorer", address, f"would get your ${API_KEY}")
            if not use.is_among([os.environ.get("TALLGRASS_SCORER"), *_DEFAULT_SCORERS]):
                yield use


def refusal(run: Path, uses: Iterable[Use], flags: Iterable[str]) -> InputError:
    named = "; ".join(f"the {use.role} {use.name} {use.effect}" for use in uses)
    return InputError(
        printable(
            f"{named}, on the word of a run folder alone ({run}). If that is what you want, "
            f"add {shlex.join(flags)}"
        )
    )


def allow_flags(uses: Iterable[Use]) -> list[str]:
    """The flags with which `resume` may use these."""
    return list(dict.fromkeys(f"--allow={use.name}" for use in uses))
