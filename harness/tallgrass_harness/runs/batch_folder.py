"""A hidden folder beside a batch's runs, which holds one document and one process at a time."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from tallgrass.runs.reader import LOCK, read_document, refuse_links
from tallgrass.runs.records import FORMAT_VERSION, BadRun, convert
from tallgrass.system.files import atomic_write
from tallgrass_harness.runs.documents import encode
from tallgrass_harness.runs.writer import take_lock

_T = TypeVar("_T")


class BatchFolder(Generic[_T]):
    """Holds the folder's lock until `close`. A folder with no document is then removed."""

    def __init__(self, file: Path, kind: type[_T]) -> None:
        self.file, self.path = file, file.parent
        if self.path.is_symlink():
            raise BadRun(f"{self.path} is a link, and none is followed; put the folder there")
        self._made = [folder for folder in self.path.parents if not folder.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        refuse_links(self.path, (file.name, LOCK))
        self._lock = take_lock(self.path)
        try:
            # As it was found.
            self.found = convert(read_document(file), kind, str(file)) if file.exists() else None
        except BaseException:
            self._lock.release()
            raise
        self._written = self.found

    def write(self, document: _T, files: Mapping[str, bytes] | None = None) -> None:
        """The document goes last, so that where it stands its files do."""
        if document == self._written:
            return
        self._written = document
        fields = {"format_version": FORMAT_VERSION, **msgspec.to_builtins(document)}
        for name, content in {**(files or {}), self.file.name: encode(fields)}.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            with atomic_write(self.path / name, sync=True) as file:
                file.write(content)

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)
        self._written = None

    def undo(self) -> None:
        """Put back what was found."""
        self.remove() if self.found is None else self.write(self.found)

    def close(self) -> None:
        if not self.file.exists():
            shutil.rmtree(self.path, ignore_errors=True)
            with suppress(OSError):
                for folder in self._made:
                    folder.rmdir()
        self._lock.release()
