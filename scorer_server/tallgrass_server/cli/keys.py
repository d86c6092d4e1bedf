"""`tallgrass keys`. A running server follows each change at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tallgrass.cost.money import dollars
from tallgrass.protocol.errors import InputError
from tallgrass.system.console import printable, progress, results
from tallgrass.system.install import SERVER_EXTRA
from tallgrass_server.cli.options import DataDir, data_folder

if TYPE_CHECKING:
    from tallgrass_server.access.keys import Key, KeyFile

keys = typer.Typer(
    no_args_is_help=True,
    help="""Make, list, change and revoke the API keys that let others use your server.

    Example: tallgrass keys add ada
    """,
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="Who the key is for.")]
Rate = Annotated[float | None, typer.Option(metavar="N", help="The most requests a second.")]
Budget = Annotated[
    float | None,
    typer.Option(metavar="USD", help="The most that the GPU's work on its requests may cost."),
]
_ADMIN = "Let it see every key's runs and costs, as Prometheus needs to."


@keys.command()
def add(
    name: Name,
    rate: Rate = None,
    budget: Budget = None,
    admin: Annotated[bool, typer.Option("--admin", help=_ADMIN)] = False,
    data_dir: DataDir = None,
) -> None:
    """Make a key and print it. From then on the scorer needs one.

    Example: tallgrass keys add ada --rate 10 --budget 5
    """
    file = _file(data_dir)
    print(file.add(name, rate, admin=admin, budget=budget))
    progress.print(f"This is shown once. {file.path} keeps only its hash.")


@keys.command("set")
def set_key(
    name: Name,
    rate: Rate = None,
    no_rate: Annotated[bool, typer.Option("--no-rate", help="Lift its rate.")] = False,
    budget: Budget = None,
    no_budget: Annotated[bool, typer.Option("--no-budget", help="Lift its budget.")] = False,
    admin: Annotated[bool | None, typer.Option(help=_ADMIN)] = None,
    data_dir: DataDir = None,
) -> None:
    """Change or lift a key's limits. The key itself stays the same.

    Example: tallgrass keys set ada --budget 20
    """
    given = {"rate": rate, "budget": budget, "admin": admin}
    changes: dict[str, object] = {k: v for k, v in given.items() if v is not None}
    for limit, is_lifted in (("rate", no_rate), ("budget", no_budget)):
        if is_lifted and changes.setdefault(limit, None) is not None:
            raise InputError(f"--{limit} and --no-{limit} exclude each other")
    if not changes:
        raise InputError(f"say what to change: {', '.join(f'--{n}, --no-{n}' for n in given)}")
    _print(_file(data_dir).change(name, **changes))


@keys.command()
def revoke(name: Name, data_dir: DataDir = None) -> None:
    """Stop a key from working.

    Example: tallgrass keys revoke ada
    """
    file = _file(data_dir)
    if file.revoke(name):
        progress.print(f"Revoked {name}")
    else:
        progress.print(
            f"Revoked {name} with an empty file beside {file.path}, which cannot be written now. "
            "A copy of keys.json alone holds the key until the next change."
        )


@keys.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Print each key's name, date and limits.

    Example: tallgrass keys list
    """
    file = _file(data_dir)
    if not (found := file.read()):
        progress.print(f"There are no keys in {file.path}")
    for key in found:
        _print(key)


def _print(key: "Key") -> None:
    limits = [] if key.rate is None else [f"{key.rate:g} requests a second"]
    limits += [] if key.budget is None else [f"a budget of {dollars(key.budget)}"]
    words = ", ".join([*(limits or ["no limit"]), *["admin"] * key.admin])
    results.print(printable(f"{key.name:<20} {key.created}  {words}"))


def _file(data_dir: Path | None) -> "KeyFile":
    SERVER_EXTRA.require("tallgrass keys")
    from tallgrass_server.access.keys import KeyFile

    return KeyFile(data_folder(data_dir))
