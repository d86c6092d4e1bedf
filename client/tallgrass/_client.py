"""Client and AsyncClient. They differ only in awaiting, and share the rest in _Calls."""

import asyncio
import math
import os
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar

from tallgrass.monitoring.client_span import traced
from tallgrass.pool.pool import Pool
from tallgrass.protocol.content import Content
from tallgrass.protocol.errors import InputError, Unavailable, asked_pause
from tallgrass.protocol.info import Info
from tallgrass.protocol.reply import ChoiceAnswer, Reply
from tallgrass.protocol.request import Choice, Options, Request, labelled
from tallgrass.scorers.orders import Reordered, check_orders
from tallgrass.transport import DEFAULT_TIMEOUT
from tallgrass.transport.credentials import Credentials

_QUESTION = "choice"

_Result = TypeVar("_Result")


class _Calls:
    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        model: str = "",
        run_id: str = "",
        batch_id: str = "",
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = 3,
        orders: int = 1,
        api_key: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        trusted_network: bool | None = None,
    ) -> None:
        """Set up a client. Nothing is sent until its first call.

        Args:
            address: grpc://HOST:PORT, grpcs://HOST:PORT, or the http(s):// address of any
                System One server. By default $TALLGRASS_SCORER, else port 7070 of this machine.
                Or several that host the same models, as a list or with commas between: each
                run id then stays with one of them, and moves to another when that fails.
            model: For requests that name no model.
            run_id: For requests that name no run.
            batch_id: For requests that name no batch.
            timeout: Seconds allowed for one call, its retries included.
            retries: Further tries while the scorer is unavailable. Nothing else is retried.
            orders: Ask each choice with its options in up to so many orders, and give the mean.
                The answer then depends less on the order. Each is billed as a question.
            api_key: By default $TALLGRASS_API_KEY.
            ca_file: Certificates to trust in place of the public ones, as PEM. By default
                $TALLGRASS_CA_FILE.
            trusted_network: Whether the key may go beyond this machine without TLS. By default
                $TALLGRASS_TRUSTED_NETWORK, else no.
        """
        if not 0 < timeout < math.inf:
            raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
        if retries < 0:
            raise InputError(f"retries must be 0 or more, not {retries}")
        check_orders(orders)
        if address is None or address == "":
            address = os.environ.get("TALLGRASS_SCORER") or "127.0.0.1"
        credentials = Credentials.find(api_key, ca_file, trusted_network)
        self._pool = Pool(address, credentials, timeout)
        # With its scheme, as --scorer takes it.
        self.address = ",".join(self._pool.addresses)
        self.model = model
        self._labels = {"model": model, "run_id": run_id, "batch_id": batch_id}
        self._timeout, self._retries, self._orders = timeout, retries, orders
        self._closed = False

    def _completed(self, request: Request | dict[str, Any]) -> Request:
        """The request with this client's labels, and one id for all the tries of a call."""
        if not isinstance(request, Request):
            request = Request.from_json(request)
        return labelled(request, **self._labels, request_id=secrets.token_hex(12))

    def _reordered(self, request: Request, orders: int | None) -> Reordered:
        return Reordered(request, self._orders if orders is None else orders)

    def _pause(self, error: Unavailable, retried: int, started: float) -> float:
        """The seconds before another try. Raises the error if there is to be none."""
        back_off = min(0.1 * 2 ** min(retried, 6), 4) + secrets.randbelow(200) / 1000
        pause = max(back_off, asked_pause(error))
        if retried == self._retries or time.monotonic() + pause >= started + self._timeout:
            raise error
        return pause

    def _seconds_left(self, started: float) -> float:
        if self._closed:
            raise InputError("this client is closed")
        return max(0.001, self._timeout - (time.monotonic() - started))


def pool_of(client: _Calls) -> Pool:
    """A client's connections, for the calls that are no part of its public API."""
    return client._pool


class Client(_Calls):
    """A connection to a scorer or several, over gRPC or System One's HTTP. Threads can share one.

    With `address` as `tallgrass serve` prints it:

    >>> with Client(address) as client:
    ...     answer = client.choose("The light is red.", ["stop", "go"], "What now?")
    >>> list(answer.probabilities), answer.choice in ("stop", "go")
    (['stop', 'go'], True)

    `score` takes a Request, or System One JSON as a dict:

    >>> with Client(address) as client:
    ...     reply = client.score({"state": "It rains.", "questions": {"wet": {"type": "noul"}}})
    >>> 0 <= reply.nouls["wet"].noul <= 1
    True
    """

    def choose(
        self,
        state: Content,
        options: Options,
        instructions: Content | None = None,
        *,
        orders: int | None = None,
    ) -> ChoiceAnswer:
        """Ask one choice question. `orders` takes the place of the client's own."""
        request = Request(state, {_QUESTION: Choice(options, instructions)})
        return self.score(request, orders=orders).choices[_QUESTION]

    def score(self, request: Request | dict[str, Any], *, orders: int | None = None) -> Reply:
        """Answer every question of a request, which can also be System One JSON as a dict.

        `orders` takes the place of the client's own.
        """
        with traced(request := self._completed(request)):
            asked, started = self._reordered(request, orders), time.monotonic()
            calls = (partial(self._pool.score, one) for one in asked.requests)
            return asked.average([self._call(call, started) for call in calls]).reply

    def info(self) -> Info:
        """List the scorer's models and limits."""
        return self._call(self._pool.info, time.monotonic())

    def close(self) -> None:
        self._closed = True
        self._pool.close()

    def _call(self, call: Callable[[float], _Result], started: float) -> _Result:
        retried = 0
        while True:
            try:
                return call(self._seconds_left(started))
            except Unavailable as error:
                time.sleep(self._pause(error, retried, started))
            retried += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Calls):
    """A Client for asyncio. Cancelling a call stops its work on a Tallgrass server.

    >>> import asyncio
    >>> async def ask(*states):
    ...     async with AsyncClient(address) as client:
    ...         return await asyncio.gather(*(client.choose(s, ["stop", "go"]) for s in states))
    >>> len(asyncio.run(ask("The light is red.", "The light is green.")))
    2
    """

    async def choose(
        self,
        state: Content,
        options: Options,
        instructions: Content | None = None,
        *,
        orders: int | None = None,
    ) -> ChoiceAnswer:
        """Ask one choice question. `orders` takes the place of the client's own."""
        request = Request(state, {_QUESTION: Choice(options, instructions)})
        return (await self.score(request, orders=orders)).choices[_QUESTION]

    async def score(self, request: Request | dict[str, Any], *, orders: int | None = None) -> Reply:
        """Answer every question of a request, which can also be System One JSON as a dict.

        `orders` takes the place of the client's own.
        """
        with traced(request := self._completed(request)):
            asked, started = self._reordered(request, orders), time.monotonic()
            calls = (partial(self._pool.score_async, one) for one in asked.requests)
            return asked.average([await self._call(call, started) for call in calls]).reply

    async def info(self) -> Info:
        """List the scorer's models and limits."""
        return await self._call(self._pool.info_async, time.monotonic())

    async def close(self) -> None:
        self._closed = True
        await self._pool.close_async()

    async def _call(self, call: Callable[[float], Awaitable[_Result]], started: float) -> _Result:
        retried = 0
        while True:
            try:
                return await call(self._seconds_left(started))
            except Unavailable as error:
                await asyncio.sleep(self._pause(error, retried, started))
            retried += 1

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
