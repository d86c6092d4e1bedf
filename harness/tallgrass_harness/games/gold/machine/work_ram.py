"""A view of PyBoy's work RAM. Its own `memory` makes a Python number of each byte that it gives.

PyBoy, whose version is pinned, keeps that RAM in an `array` that it shows nobody. So the array is
noted as it is made.
"""

from array import array
from collections.abc import Callable
from threading import Lock
from typing import TypeVar

_T = TypeVar("_T")
_NOTING = Lock()


def with_work_ram(make_pyboy: Callable[[], _T]) -> tuple[_T, memoryview]:
    """A new PyBoy, and a read-only view of all the banks of its work RAM, in order."""
    from pyboy.core import ram

    made: list[array[int]] = []

    def noted(kind: str, values: list[int]) -> "array[int]":
        made.append(array(kind, values))
        return made[-1]

    with _NOTING:
        ram.array = noted
        try:
            pyboy = make_pyboy()
        finally:
            ram.array = array
    return pyboy, memoryview(max(made, key=len)).toreadonly()
