"""From a --model value to a model on disk."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

from tallgrass.protocol.errors import UnknownModel
from tallgrass_server.models.catalogue import BOBCAT_PREFIX, SPROUT, Card, find_card, unknown_model
from tallgrass_server.models.folder import check_whole, is_bobcat
from tallgrass_server.models.instruction import (
    OWN_INSTRUCTION,
    bobcat_instruction,
    read_instruction,
)


@dataclass(frozen=True)
class Source:
    """What a --model value means, before anything is downloaded."""

    given: str
    card: Card
    folder: Path | None

    @classmethod
    def parse(cls, given: str) -> "Source":
        """Read a folder, a catalogue name, or a Hugging Face repository."""
        path = Path(given).expanduser()
        # A stranger's folder could hold a `sprout`, which would stand in for the default model.
        if given not in ("", SPROUT.name) and path.is_dir():
            return cls(given, _folder_card(path.resolve()), path.resolve())
        name, _, revision = given.partition("@")
        card = find_card(name)
        if card is None and (name.count("/") != 1 or name.startswith((".", "/", "~"))):
            raise unknown_model(given)
        if card and card.folder:
            if revision:
                raise UnknownModel(f"{card.name} comes with Tallgrass, and has no other revision")
            return cls(given, card, card.folder)
        card = card or Card(name, bobcat=name.casefold().startswith(BOBCAT_PREFIX))
        return cls(given, replace(card, revision=revision or card.revision), None)

    @property
    def is_pinned(self) -> bool:
        """Whether it stands for the same files on any day, as a branch such as `main` does not."""
        return bool(self.folder or re.fullmatch("[0-9a-f]{7,40}", self.card.revision))

    def at(self, commit: str) -> "Source":
        return replace(self, card=replace(self.card, revision=commit))


@dataclass(frozen=True)
class Model:
    """A model on disk, with the system text that it is served with."""

    source: Source
    folder: Path
    instruction: str

    @property
    def card(self) -> Card:
        return self.source.card

    @property
    def is_bobcat(self) -> bool:
        return self.card.bobcat or is_bobcat(self.folder)

    @property
    def description(self) -> str:
        if self.folder == self.card.folder:
            return self.card.description
        return "a local folder" if self.source.folder else self.card.repository

    @property
    def revision(self) -> str:
        """The commit, for which the hub's cache names a folder, or a hash of packaged weights."""
        if self.folder == self.card.folder:
            return hashlib.sha256((self.folder / "model.safetensors").read_bytes()).hexdigest()[:12]
        return "" if self.source.folder else self.folder.name


def locate(
    source: Source, instruction: Path | None = None, *, weights: bool = True, refresh: bool = False
) -> Model:
    """Get what is missing. The small files and the system text come first: they fail sooner."""
    own = read_instruction(instruction) if instruction else OWN_INSTRUCTION
    folder = source.folder or _snapshot(source.card, weights=False, refresh=refresh)
    check_whole(folder, weights=False)
    model = Model(source, folder, own)
    if model.is_bobcat:
        model = replace(model, instruction=bobcat_instruction(folder, instruction))
    return with_weights(model, refresh=refresh) if weights else model


def with_weights(model: Model, *, refresh: bool) -> Model:
    """Get the weights of the commit that the small files came from, even if `main` has moved."""
    if not model.source.folder:
        _snapshot(model.source.at(model.revision).card, weights=True, refresh=refresh)
    check_whole(model.folder, weights=True)
    return model


def commit_of(folder: Path) -> str | None:
    """The commit that a folder holds, if it is in the hub's cache."""
    cached = folder.parent.name == "snapshots" and folder.parent.parent.name.startswith("models--")
    return folder.name if cached else None


def _snapshot(card: Card, *, weights: bool, refresh: bool) -> Path:
    # Its import is a sixth of a server's, and a model on disk needs none of it.
    from tallgrass_server.models import hub

    return hub.snapshot(card, weights=weights, refresh=refresh)


def _folder_card(folder: Path) -> Card:
    """A folder's card. A published model keeps its own, in the hub's cache or by its name."""
    name = folder.parent.parent.name.rpartition("--")[2] if commit_of(folder) else folder.name
    return find_card(name) or Card(name, bobcat=is_bobcat(folder))
