"""The file of API keys. It holds only their hashes. docs/access.md defines its format."""

import hashlib
import json
import math
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from tallgrass._content import parse_json, quote
from tallgrass._cost.money import check_usd
from tallgrass._errors import InputError
from tallgrass._files import read_text

# Version 1 has no `admin` and no `budget`.
FORMAT_VERSION = 2
_PREFIX = "tg_"


@dataclass(frozen=True)
class Key:
    name: str
    sha256: str
    created: str
    # Requests a second, or None for no limit.
    rate: float | None
    # Whether it sees the other keys' runs and costs.
    admin: bool = False
    # The most dollars of busy time, or None for no limit.
    budget: float | None = None

    def __post_init__(self) -> None:
        if not (
            isinstance(self.name, str) and re.fullmatch(r"\w[\w.@-]{0,63}", self.name, re.ASCII)
        ):
            raise InputError(
                f"a key's name is up to 64 letters, digits and . _ @ -, not {quote(self.name)}"
            )
        if not (isinstance(self.sha256, str) and re.fullmatch("[0-9a-f]{64}", self.sha256)):
            raise InputError(f"the sha256 of {self.name} is not 64 lower-case hex digits")
        rate = self.rate
        if rate is not None and not (isinstance(rate, int | float) and 0 < rate < math.inf):
            raise InputError(f"a key's rate is a number above 0, not {quote(rate)}")
        if not isinstance(self.admin, bool):
            raise InputError(f"a key's admin is true or false, not {quote(self.admin)}")
        check_usd(self.budget, "a key's budget")


def digest(secret: str) -> str:
    """A key is 256 random bits, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _key(entry: dict[str, Any]) -> Key:
    first = entry["name"], entry["sha256"], str(entry["created"]), entry["rate"]
    return Key(*first, entry.get("admin", False), entry.get("budget"))


class KeyFile:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "keys.json"

    def read(self) -> list[Key]:
        if not self.path.exists():
            return []
        try:
            document = parse_json(read_text(self.path), "it")
            if (version := document["format_version"]) not in (1, FORMAT_VERSION):
                raise InputError(
                    f"this release reads formats up to {FORMAT_VERSION}, not {quote(version)}"
                )
            return [_key(entry) for entry in document["keys"]]
        except InputError as error:
            raise InputError(f"cannot use {self.path}: {error}") from None
        except (KeyError, TypeError) as error:
            raise InputError(
                f"cannot use {self.path}: a field is missing or wrong ({error})"
            ) from None

    def add(
        self, name: str, rate: float | None, *, admin: bool = False, budget: float | None = None
    ) -> str:
        """Give the new key, which nothing keeps."""
        secret = _PREFIX + secrets.token_urlsafe(32)
        created = datetime.now(UTC).isoformat(timespec="seconds")
        key = Key(name, digest(secret), created, rate, admin, budget)
        with self._changing() as keys:
            if any(other.name == name for other in keys):
                raise InputError(f"there is a key named {name} already; revoke it first")
            keys.append(key)
        return secret

    def revoke(self, name: str) -> None:
        with self._changing() as keys:
            self._check_known(name, keys)
            keys[:] = [key for key in keys if key.name != name]

    def change(self, name: str, **changes: Any) -> Key:
        with self._changing() as keys:
            self._check_known(name, keys)
            keys[:] = [replace(key, **changes) if key.name == name else key for key in keys]
        return next(key for key in keys if key.name == name)

    def _check_known(self, name: str, keys: list[Key]) -> None:
        if not any(key.name == name for key in keys):
            # The name is not repeated, since it may be a key given by mistake.
            names = ", ".join(key.name for key in keys) or "none"
            raise InputError(f"no key has that name; {self.path} holds {names}")

    @contextmanager
    def _changing(self) -> Iterator[list[Key]]:
        """A running server sees the old file or the new one, never a part."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.path}.lock"):
            yield (keys := self.read())
            document = {"format_version": FORMAT_VERSION, "keys": [asdict(key) for key in keys]}
            partial = self.path.with_suffix(".part")
            with os.fdopen(
                os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w"
            ) as file:
                file.write(f"{json.dumps(document, indent=2)}\n")
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
