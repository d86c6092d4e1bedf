"""Other names for hosted models: upstream's, and those of `serve --alias`."""

from collections.abc import Mapping, Sequence

from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError
from tallgrass_server.gateway.cascade import NAME as CASCADE

# typesafe-sdk asks for the first unless it is told otherwise.
_FOR_THE_DEFAULT = ("jev-latest", "jev-preview")


def read_aliases(flags: Sequence[str], names: Mapping[str, str]) -> dict[str, str]:
    """Read `NAME=MODEL`. `names` has each way to write a hosted model, with its own name.

    >>> read_aliases(["jev-1.13.0=me/mine"], {"me/mine": "mine", "mine": "mine"})
    {'jev-1.13.0': 'mine'}
    """
    aliases: dict[str, str] = {}
    for flag in flags:
        alias, _, model = (part.strip() for part in flag.partition("="))
        if not (alias and model and alias.isprintable()):
            raise InputError(f"--alias takes NAME=MODEL, not {quote(flag)}")
        if model not in names:
            hosted = ", ".join(dict.fromkeys(names.values()))
            raise InputError(f"--alias {alias} leads to {quote(model)}, which is none of {hosted}")
        if alias in names:
            raise InputError(f"--alias cannot take the name {alias}, which a hosted model has")
        if aliases.setdefault(alias, names[model]) != names[model]:
            raise InputError(f"--alias {alias} is given for two models")
    return aliases


def all_aliases(
    given: Mapping[str, str], bobcats: Sequence[str], cascade: Sequence[str]
) -> dict[str, str]:
    """Upstream's names and the given ones, each with its model. An empty name is the default.

    `bobcats` are the hosted models that are Bobcats, and `cascade` is the cascade's two, if any.
    """
    # Upstream's router answers to both names.
    routed = [CASCADE] if cascade and set(cascade) <= set(bobcats) else []
    for alias, model in given.items():
        is_bobcats = alias.casefold().rpartition("/")[2].startswith("bobcat-")
        if is_bobcats and model not in (*routed, *bobcats):
            raise InputError(
                f"--alias {alias} would pass {model} off as a Bobcat; pick a name that does not "
                "start with bobcat-"
            )
    aliases = dict.fromkeys(_FOR_THE_DEFAULT, "")
    if bobcats:
        flash = [name for name in bobcats if "flash" in name.casefold()]
        full = [name for name in bobcats if name not in flash]
        aliases["bobcat-latest"] = [*routed, *full, *flash][0]
        aliases["bobcat-flash-latest"] = [*routed, *flash, *full][0]
    return aliases | dict(given)
