"""Writes generated files into a folder where the user may have edited earlier ones."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import msgspec

from tallgrass.protocol.errors import InputError
from tallgrass.system.files import atomic_write

# The hash of each file as it was last generated, which tells a user's edit from an old version.
_HASHES = ".tallgrass-hashes.json"


def write_folder(folder: Path, files: Mapping[str, str], *, force: bool) -> list[str]:
    """Write the files, and give the names of the edited ones that were kept.

    An edited file is kept if there is nothing new for it. If there is, nothing is written.
    """
    new = {name: _hash(text.encode()) for name, text in files.items()}
    last = _read_hashes(folder / _HASHES)
    found = {n: _hash((folder / n).read_bytes()) for n in files if (folder / n).exists()}
    edited = [] if force else [n for n in found if found[n] not in (new[n], last.get(n))]
    if conflicts := [str(folder / name) for name in edited if new[name] != last.get(name)]:
        raise InputError(
            f"nothing was written, since that would replace your own {', '.join(conflicts)}. Pick "
            "another --out and merge them, or pass --force to replace every edited file"
        )
    changed = {n: files[n] for n in files if n not in edited and found.get(n) != new[n]}
    for name, text in {**changed, _HASHES: json.dumps(new, indent=1)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(folder / name) as file:
            file.write(text.encode())
    return edited


def _read_hashes(file: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(file.read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return {}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
