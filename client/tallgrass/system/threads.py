"""Runs a call in a thread that its caller can stop waiting for."""

from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

_T = TypeVar("_T")


def in_thread(call: Callable[[], _T]) -> Future[_T]:
    """Start the call. Unlike an executor's, its thread does not hold up the program's exit.

    >>> in_thread(lambda: 6 * 7).result()
    42
    """
    future: Future[_T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future
