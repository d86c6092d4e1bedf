"""Makes several calls at once, and gives their results in the order of the input."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Event, Lock, Semaphore
from typing import TypeVar

from tallgrass.system.threads import in_thread

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# Lets the others go on for a while behind one slow call.
_WINDOW_PER_JOB = 4


def ordered_map(
    call: Callable[[_Item], _Result], items: Iterable[_Item], jobs: int
) -> Generator[_Result, None, None]:
    """Like map(), with `jobs` calls at once and at most four times as many items held.

    An error of a call or of `items` is raised in its place. No call starts after that, or once
    this generator is closed. Calls in flight are not waited for, so Ctrl-C ends it at once.
    `items` is read in other threads, so that one that blocks holds back no result.

    >>> list(ordered_map(str.upper, "abc", jobs=2))
    ['A', 'B', 'C']
    """
    source, reading, ended = iter(items), Lock(), Event()
    room = Semaphore(jobs * _WINDOW_PER_JOB)
    results: SimpleQueue[Future[_Result] | None] = SimpleQueue()

    def work() -> None:
        while room.acquire():
            result: Future[_Result] = Future()
            with reading:
                if ended.is_set():
                    return
                try:
                    item = next(source)
                except BaseException as error:
                    ended.set()
                    result.set_exception(error)
                    results.put(None if isinstance(error, StopIteration) else result)
                    return
                if ended.is_set():
                    return
                results.put(result)
            try:
                result.set_result(call(item))
            except BaseException as error:
                ended.set()
                result.set_exception(error)

    try:
        for _ in range(jobs):
            in_thread(work)
        while result := results.get():
            yield result.result()
            room.release()
    finally:
        ended.set()
        room.release(jobs)
