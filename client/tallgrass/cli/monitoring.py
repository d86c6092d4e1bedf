"""`tallgrass monitoring`: its flags, and the checks that Prometheus could use them."""

import os
import re
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tallgrass.monitoring.config_files import PROMETHEUS_FILE, PROVISIONING, Scraping, config_files
from tallgrass.monitoring.config_folder import write_folder
from tallgrass.protocol.address import DEFAULT_METRICS_PORT, Address
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError
from tallgrass.system.console import progress, results
from tallgrass.transport.credentials import API_KEY, CA_FILE, TRUSTED_NETWORK, read_certificates

_FOLDER = Path("monitoring")
_EXPORTER_PORT = 9400
_LISTEN = "127.0.0.1:9090"
_LONGEST_KEY_FILE = 4096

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
    the scrape config, the rules and the dashboards, and prints the commands that start both.

    Example: tallgrass monitoring --scorer grpcs://gpu1:7070 --key-file admin.key
    """
    named = scorers or [os.environ.get("TALLGRASS_SCORER") or "127.0.0.1"]
    targets = _metrics_addresses(named)
    exporters = [_address(text, _EXPORTER_PORT, "--gpu-exporter") for text in gpu_exporters or ()]
    _address(prometheus_url, 9090, "--prometheus-url", with_path=True)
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
    progress.print(f"Wrote {folder}, to scrape {', '.join(t.target for t in targets)}. Start:")
    # On loopback, since Prometheus holds every key's runs and asks for no key.
    flags = [f"--config.file={folder / PROMETHEUS_FILE}", f"--storage.tsdb.path={folder / 'data'}"]
    results.print(shlex.join(["prometheus", *flags, f"--web.listen-address={_LISTEN}"]))
    provisioning = shlex.quote(str(folder / PROVISIONING))
    results.print(f"GF_PATHS_PROVISIONING={provisioning} GF_SERVER_HTTP_ADDR=127.0.0.1 grafana server")


def _metrics_addresses(scorers: list[str]) -> list[Address]:
    """The metrics port of each scorer.

    >>> [a.target for a in _metrics_addresses(["grpcs://one:7070", "http://two:80/metrics"])]
    ['one:7072', 'two:80']
    """
    found: dict[str, Address] = {}
    for text in (scorer.strip().rstrip("/") for scorer in scorers):
        address = _address(text.removesuffix("/metrics"), DEFAULT_METRICS_PORT, "--scorer")
        if not text.endswith("/metrics"):
            address = replace(address, port=DEFAULT_METRICS_PORT)
        if address.target in found:
            raise InputError(
                f"two scorers would both be read at {address.target}. Give each as the "
                "http(s)://HOST:PORT/metrics that it prints when it starts"
            )
        found[address.target] = address
    return list(found.values())


def _address(text: str, default_port: int, flag: str, *, with_path: bool = False) -> Address:
    parts = re.fullmatch(
        r"(?:(?:grpc|http)(s?)://)?((?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?)(/[!-~]*)?",
        text,
        re.IGNORECASE | re.ASCII,
    )
    try:
        if parts and (with_path or parts[3] in (None, "/")):
            return replace(Address.parse(parts[2], default_port), tls=bool(parts[1]))
    except InputError:
        pass
    # An address with an @ can hold a password.
    shown = "that" if "@" in text else quote(text)
    raise InputError(f"{flag} takes an address such as https://HOST:PORT, not {shown}")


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
