"""The gRPC clients. All that the two share stands in _Calls; they differ only in awaiting."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import grpc
import tenacity

from tallgrass import _wire
from tallgrass._address import Address
from tallgrass._content import Content
from tallgrass._errors import InputError, Unavailable
from tallgrass._info import Info
from tallgrass._reply import ChoiceAnswer, Reply
from tallgrass._request import Choice, Options, Request, check_size
from tallgrass._status import error_of
from tallgrass.v1 import scorer_pb2 as pb
from tallgrass.v1.scorer_pb2_grpc import ScorerServiceStub

DEFAULT_TIMEOUT = 120.0
_QUESTION = "choice"


class _Calls:
    def __init__(
        self,
        address: str | None = None,
        *,
        model: str = "",
        run_id: str = "",
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = 3,
    ) -> None:
        """
        Args:
            address: grpc://HOST:PORT or grpcs://HOST:PORT. By default $TALLGRASS_SCORER,
                else port 7070 of this machine.
            model: For requests that name no model.
            run_id: For requests that name no run.
            timeout: Seconds allowed for one call, its retries included.
            retries: Further tries while the scorer is unavailable. Nothing else is retried.
        """
        if not 0 < timeout < math.inf:
            raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
        if retries < 0:
            raise InputError(f"retries must be 0 or more, not {retries}")
        self._address = Address.parse(address or os.environ.get("TALLGRASS_SCORER") or "127.0.0.1")
        self._model, self._run_id = model, run_id
        self._timeout, self._retries = timeout, retries
        self._closed = False
        self._channel: Any = None
        self._connecting = threading.Lock()

    def _stub(self, channels: Any) -> Any:
        """Connect on first use, so that an async channel belongs to the loop that awaits it."""
        if self._closed:
            raise InputError("this client is closed")
        with self._connecting:
            if self._channel is None:
                target, options = self._address.target, self._address.channel_options()
                self._channel = (
                    channels.secure_channel(target, grpc.ssl_channel_credentials(), options)
                    if self._address.tls
                    else channels.insecure_channel(target, options)
                )
        return ScorerServiceStub(self._channel)

    def _encode(self, request: Request) -> pb.ScoreOptionsRequest:
        if self._model or self._run_id:
            model, run_id = request.model or self._model, request.run_id or self._run_id
            request = replace(request, model=model, run_id=run_id)
        message = _wire.encode_request(request)
        check_size(message.ByteSize())
        return message

    def _policy(self) -> dict[str, Any]:
        return {
            "retry": tenacity.retry_if_exception_type(Unavailable),
            "wait": tenacity.wait_exponential(multiplier=0.1, max=4) + tenacity.wait_random(0, 0.2),
            "stop": tenacity.stop_after_attempt(self._retries + 1)
            | tenacity.stop_before_delay(self._timeout),
            "reraise": True,
        }

    @contextmanager
    def _attempt(self, attempt: tenacity.AttemptManager) -> Iterator[float]:
        """One try: gives the seconds that are left, and turns a gRPC status into our error."""
        with attempt:
            try:
                yield self._timeout - (time.monotonic() - attempt.retry_state.start_time)
            except grpc.RpcError as error:
                details = error.details() or ""
                raise error_of(error.code(), details, self._address, self._timeout) from None


class Client(_Calls):
    """A scorer over gRPC. Threads can share one."""

    def choose(
        self, state: Content, options: Options, instructions: Content | None = None
    ) -> ChoiceAnswer:
        """Ask one choice question."""
        request = Request(state, {_QUESTION: Choice(options, instructions)})
        return self.score(request).choices[_QUESTION]

    def score(self, request: Request) -> Reply:
        """Answer every question of a request."""
        return _wire.decode_reply(self._call("ScoreOptions", self._encode(request)), request)

    def info(self) -> Info:
        """List the scorer's models and limits."""
        return _wire.decode_info(self._call("GetInfo", pb.GetInfoRequest()))

    def close(self) -> None:
        self._closed = True
        if self._channel is not None:
            self._channel.close()

    def _call(self, method: str, message: object) -> Any:
        for attempt in tenacity.Retrying(**self._policy()):
            with self._attempt(attempt) as seconds:
                return getattr(self._stub(grpc), method)(message, timeout=seconds)
        raise AssertionError("tenacity raises when it stops")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Calls):
    """A scorer over gRPC, for asyncio. Cancelling a call stops its work on the server."""

    async def choose(
        self, state: Content, options: Options, instructions: Content | None = None
    ) -> ChoiceAnswer:
        """Ask one choice question."""
        request = Request(state, {_QUESTION: Choice(options, instructions)})
        return (await self.score(request)).choices[_QUESTION]

    async def score(self, request: Request) -> Reply:
        """Answer every question of a request."""
        return _wire.decode_reply(await self._call("ScoreOptions", self._encode(request)), request)

    async def info(self) -> Info:
        """List the scorer's models and limits."""
        return _wire.decode_info(await self._call("GetInfo", pb.GetInfoRequest()))

    async def close(self) -> None:
        self._closed = True
        if self._channel is not None:
            await self._channel.close()

    async def _call(self, method: str, message: object) -> Any:
        async for attempt in tenacity.AsyncRetrying(**self._policy()):
            with self._attempt(attempt) as seconds:
                return await getattr(self._stub(grpc.aio), method)(message, timeout=seconds)
        raise AssertionError("tenacity raises when it stops")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
