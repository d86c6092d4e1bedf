"""`tallgrass monitoring`: its flags, and the checks that Prometheus could use them."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tallgrass.monitoring.config_files import PROMETHEUS_FILE, PROVISIONING, Scraping, config_files
from tallgrass.monitoring.config_folder import write_folder
from tallgrass.protocol.address import DEFAULT_METRICS_PORT, Address, split_names
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError
from tallgrass.system.console import progress, results
from tallgrass.transport.credentials import API_KEY, CA_FILE, TRUSTED_NETWORK, read_certificates

_FOLDER = Path("monitoring")
_LOCAL = "grpc://127.0.0.1"
_EXPORTER_PORT = 9400
_LISTEN = "127.0.0.1:9090"
_LONGEST_KEY_FILE = 4096
_ADDRESS = re.compile(
    r"((grpc|http)(?P<tls>s?)://)?(?P<target>([\w.-]+|\[[\da-f:.]+\])(:\d+)?)/?",
    re.IGNORECASE | re.ASCII,
)

_access = partial(typer.Option, rich_help_panel="Access")


def monitoring(
    scorers: Annotated[
        list[str] | None,
        typer.Option(
            "--scorer",
            metavar="SCORER",
            help=f"A server's address, whose metrics are then read on port {DEFAULT_METRICS_PORT}. "
            "For another port, give the http(s)://HOST:PORT/metrics that the server prints. "
            "Repeatable. By default $TALLGRASS_SCORER, or else the server on this machine.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")] = _FOLDER,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the files there that you have edited.")
    ] = False,
    gpu_exporters: Annotated[
        list[str] | None,
        typer.Option(
            "--gpu-exporter",
            metavar="HOST:PORT",
            help="NVIDIA's DCGM exporter, for a GPU's use, memory and power. Repeatable.",
        ),
    ] = None,
    prometheus_url: Annotated[
        str, typer.Option(metavar="URL", help="Where Grafana finds Prometheus.")
    ] = f"http://{_LISTEN}",
    key_file: Annotated[
        Path | None,
        _access(
            metavar="FILE",
            readable=False,
            help="A file that holds an admin key, for scorers that need a key. Only its path is "
            "written.",
        ),
    ] = None,
    ca_file: Annotated[
        Path | None,
        _access(
            metavar="FILE",
            envvar=CA_FILE,
            help="Certificates to trust in place of the public ones, as PEM.",
        ),
    ] = None,
    trusted_network: Annotated[
        bool,
        _access(
            "--trusted-network",
            envvar=TRUSTED_NETWORK,
            help="Send the key without TLS, since nobody else can read this network.",
        ),
    ] = False,
) -> None:
    """Write the files that Prometheus and Grafana need to watch scorers.

    Prometheus collects the scorers' figures and raises alerts, and Grafana draws them. This writes
    the scrape config, the rules and the dashboards, and prints the command that starts Prometheus.

    Example: tallgrass monitoring --scorer grpcs://gpu1:7070 --key-file admin.key
    """
    named = split_names(scorers or os.environ.get("TALLGRASS_SCORER", "").strip() or _LOCAL)
    if not (targets := _metrics_addresses(named)):
        raise _no_address("--scorer", "")
    exporters = [_address(text, _EXPORTER_PORT, "--gpu-exporter") for text in gpu_exporters or ()]
    if not re.fullmatch("https?://[!-?A-~]+", prometheus_url):
        raise _no_address("--prometheus-url", prometheus_url)
    exposed = [target.host for target in targets if not (target.tls or target.is_loopback)]
    if key_file and exposed and not trusted_network:
        raise InputError(
            f"the key would cross the network to {exposed[0]} in the clear. Use TLS (grpcs:// or "
            "https://), or pass --trusted-network if nobody else can read this network"
        )
    if key_file:
        _check_key_file(key_file := _absolute(key_file))
    if ca_file := _absolute(ca_file) if ca_file and any(t.tls for t in targets) else None:
        read_certificates(ca_file)
    folder = _absolute(out)
    if "[" in str(folder):
        raise InputError(f"Prometheus finds no rules under a path with a [, as in {folder}")
    files = config_files(Scraping(targets, exporters, key_file, ca_file), folder, prometheus_url)
    try:
        kept = write_folder(folder, files, force=force)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None

    for name in kept:
        progress.print(f"Kept your edited {folder / name}")
    if not key_file and (os.environ.get(API_KEY) or not all(t.is_loopback for t in targets)):
        progress.print("A scorer with keys will refuse Prometheus without a --key-file")
    progress.print(f"Wrote {folder}, to scrape {', '.join(t.target for t in targets)}")
    progress.print(f"For Grafana, set GF_PATHS_PROVISIONING to {folder / PROVISIONING}")
    progress.print("Start Prometheus with:")
    flags = [f"--config.file={folder / PROMETHEUS_FILE}", f"--storage.tsdb.path={folder / 'data'}"]
    # On loopback, since Prometheus holds every key's runs and asks for no key.
    results.print(shlex.join(["prometheus", *flags, f"--web.listen-address={_LISTEN}"]))


def _metrics_addresses(scorers: list[str]) -> list[Address]:
    """The metrics port of each scorer.

    >>> [a.target for a in _metrics_addresses(["grpcs://one:7070", "https://two/metrics"])]
    ['one:7072', 'two:443']
    """
    found: dict[str, Address] = {}
    for text in scorers:
        if ":" not in text:
            raise _no_address("--scorer", text)
        root = text.rstrip("/").removesuffix("/metrics")
        address = _address(root, 443 if root.lower().startswith("https:") else 80, "--scorer")
        if root == text.rstrip("/"):
            address = replace(address, port=DEFAULT_METRICS_PORT)
        if address.target in found:
            raise InputError(
                f"two scorers would both be read at {address.target}. Give each as the "
                "http(s)://HOST:PORT/metrics that it prints when it starts"
            )
        found[address.target] = address
    return list(found.values())


def _address(text: str, default_port: int, flag: str) -> Address:
    if parts := _ADDRESS.fullmatch(text):
        with suppress(InputError):
            return replace(Address.parse(parts["target"], default_port), tls=bool(parts["tls"]))
    raise _no_address(flag, text)


def _no_address(flag: str, text: str) -> InputError:
    # With an @, it can hold a password.
    shown = "one with a user" if "@" in text else quote(text)
    return InputError(f"{flag} takes an address such as https://HOST:PORT, not {shown}")


def _absolute(path: Path) -> Path:
    if not str(absolute := path.expanduser().absolute()).isprintable():
        raise InputError(f"the path {str(absolute)!a} holds a character that YAML cannot")
    return absolute


def _check_key_file(file: Path) -> None:
    # Neither message names the file, in case the key itself was given.
    if not os.path.isfile(file):  # noqa: PTH113
        raise InputError("--key-file names no file. Save an admin key in one, and give its path")
    try:
        with file.open("rb") as opened:
            content = opened.read(_LONGEST_KEY_FILE)
    except PermissionError:
        # It may be for Prometheus's user alone.
        return
    if not re.fullmatch(rb"[!-~]+", content.strip()):
        raise InputError(
            "--key-file must hold one key and nothing else, as plain text with no byte-order mark"
        )
