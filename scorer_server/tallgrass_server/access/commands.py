"""`tallgrass keys`. A running server follows each change at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tallgrass._cli.console import printable, progress, results
from tallgrass._install import require_extra

if TYPE_CHECKING:
    from tallgrass_server.access.keys import KeyFile

keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke the scorer's API keys.")

DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="For keys and Triton's log. By default the user's data folder."
    ),
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="Who the key is for.")]


def data_folder(given: Path | None) -> Path:
    from platformdirs import user_data_path

    return given.expanduser() if given else user_data_path("tallgrass")


@keys.command()
def add(
    name: Name,
    rate: Annotated[
        float | None, typer.Option(help="The most requests a second. By default, no limit.")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Make a key and print it. From then on the scorer needs one."""
    file = _file(data_dir)
    print(file.add(name, rate))
    progress.print(f"This is shown once. {file.path} keeps only its hash.")


@keys.command()
def revoke(name: Name, data_dir: DataDir = None) -> None:
    """Stop a key from working."""
    _file(data_dir).revoke(name)
    progress.print(f"Revoked {name}")


@keys.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Print each key's name, date and rate limit."""
    file = _file(data_dir)
    if not (found := file.read()):
        progress.print(f"There are no keys in {file.path}")
    for key in found:
        rate = "no limit" if key.rate is None else f"{key.rate:g} requests a second"
        results.print(printable(f"{key.name:<20} {key.created}  {rate}"))


def _file(data_dir: Path | None) -> "KeyFile":
    require_extra("server", "tallgrass keys")
    from tallgrass_server.access.keys import KeyFile

    return KeyFile(data_folder(data_dir))
