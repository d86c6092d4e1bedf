"""An address or a model that a run folder names, and that needs the user's leave."""

from collections.abc import Collection
from dataclasses import dataclass

from tallgrass.protocol.address import split_names


@dataclass(frozen=True)
class Use:
    """An address or a model that is used only if the user names it."""

    # Such as "scorer" or "model".
    role: str
    name: str
    # What using it does.
    effect: str

    def is_among(self, given: Collection[str | None]) -> bool:
        whole = [name for name in given if name]
        return _plain(self.name) in map(_plain, [*whole, *split_names(whole)])


def _plain(name: str) -> str:
    return name.strip().rstrip("/")
