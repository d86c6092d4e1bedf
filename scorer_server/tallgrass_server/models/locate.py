"""From a --model value to a model on disk."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from tallgrass._cli.console import progress
from tallgrass._errors import UnknownModel
from tallgrass_server.models import hub
from tallgrass_server.models.catalogue import BOBCAT_PREFIX, DEFAULT, Card, find_card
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
        """A folder, a catalogue name, a Hugging Face repository, or nothing for the default."""
        if not given:
            return cls(given, DEFAULT, None)
        path = Path(given).expanduser()
        if path.is_dir():
            return cls(given, _folder_card(path.resolve()), path.resolve())
        name, _, revision = given.partition("@")
        card = find_card(name)
        if card is None and (name.count("/") != 1 or name.startswith((".", "/", "~"))):
            raise hub.unknown_model(given)
        if card and card.folder:
            if revision:
                raise UnknownModel(f"{card.name} comes with Tallgrass, and has no other revision")
            return cls(given, card, card.folder)
        card = card or Card(name, bobcat=name.casefold().startswith(BOBCAT_PREFIX))
        return cls(given, replace(card, revision=revision or card.revision), None)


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
    folder = source.folder or hub.snapshot(source.card, weights=False, refresh=refresh)
    check_whole(folder, weights=False)
    bobcat = source.card.bobcat or is_bobcat(folder)
    text = bobcat_instruction(folder, instruction) if bobcat else own
    if weights:
        folder = source.folder or hub.snapshot(source.card, weights=True, refresh=refresh)
        check_whole(folder, weights=True)
        if bobcat and not find_card(source.card.name):
            progress.print(
                f"Warning: {source.card.name} is a Bobcat model that the catalogue lacks. Its "
                "choices are right, but its probabilities are not calibrated. A folder named as "
                "in the catalogue gets that model's temperatures."
            )
    return Model(source, folder, text)


def _folder_card(folder: Path) -> Card:
    """A copy of a published model keeps its settings, in the hub's cache or under its name."""
    name = folder.name
    if folder.parent.name == "snapshots" and folder.parent.parent.name.startswith("models--"):
        name = folder.parent.parent.name.rpartition("--")[2]
    return find_card(name) or Card(name, bobcat=is_bobcat(folder))
