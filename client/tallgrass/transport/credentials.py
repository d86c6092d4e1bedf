"""A client's API key, and the certificates that it trusts."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from tallgrass.protocol.address import is_loopback
from tallgrass.protocol.errors import InputError
from tallgrass.system.files import read_text

API_KEY, CA_FILE = "TALLGRASS_API_KEY", "TALLGRASS_CA_FILE"
TRUSTED_NETWORK = "TALLGRASS_TRUSTED_NETWORK"

# As the command line reads a switch from the environment.
YES = ("1", "true", "t", "yes", "y", "on")


@dataclass(frozen=True)
class Credentials:
    """What a client shows a scorer, and what it trusts."""

    api_key: str = field(repr=False)
    ca_file: str
    trusted_network: bool = False

    @classmethod
    def find(
        cls,
        api_key: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        trusted_network: bool | None = None,
    ) -> "Credentials":
        """The credentials that are given, and for the rest those in the environment."""
        key = (os.environ.get(API_KEY, "") if api_key is None else api_key).strip()
        if not re.fullmatch("[!-~]*", key):
            raise InputError(f"the API key holds a space or an odd character; check ${API_KEY}")
        if trusted_network is None:
            trusted_network = os.environ.get(TRUSTED_NETWORK, "").strip().lower() in YES
        file = os.environ.get(CA_FILE, "") if ca_file is None else os.fspath(ca_file)
        return cls(key, file, trusted_network)

    def headers(self, host: str, *, tls: bool) -> dict[str, str]:
        """The headers that carry the key, unless others could read it on its way to this host."""
        if not self.api_key:
            return {}
        if not (tls or is_loopback(host) or self.trusted_network):
            raise InputError(
                f"the API key would cross the network to {host} in the clear. Use TLS (grpcs:// "
                f"or https://), set {TRUSTED_NETWORK}=1 if nobody else can read this network, "
                f"or unset ${API_KEY} if the scorer needs no key"
            )
        return {"authorization": f"Bearer {self.api_key}"}

    def trusted(self) -> str | None:
        """The certificates to trust in place of the public ones, as PEM."""
        return read_certificates(Path(self.ca_file).expanduser()) if self.ca_file else None


def read_certificates(file: Path) -> str:
    pem = read_pem(file, "CERTIFICATE")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except ssl.SSLError as error:
        raise InputError(f"{file} holds a damaged certificate ({error.reason})") from None
    return pem


def read_pem(file: Path, label: str) -> str:
    """Read a PEM file's blocks of one kind, however it was saved or pasted."""
    blocks = re.findall(
        rf"-----BEGIN\s([A-Z\s]*{label})-----(.*?)-----END", read_text(file), re.DOTALL
    )
    if not blocks or not all("".join(body.split()).isascii() for _, body in blocks):
        raise InputError(f"{file} holds no {label.lower()} in PEM form (-----BEGIN {label}-----)")
    return "".join(
        "\n".join([f"-----BEGIN {kind}-----", *body.split(), f"-----END {kind}-----\n"])
        for kind, body in blocks
    )
