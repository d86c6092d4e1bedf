"""Streams to Triton that carry one request at a time, and are used again.

Triton can cancel a stream but not one request in it, so requests cannot share one. A new stream for
each would cost more than all else in the round trip.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import grpc
from tritonclient.grpc import InferResult
from tritonclient.grpc.aio import InferenceServerClient
from tritonclient.utils import InferenceServerException

from tallgrass._errors import Unavailable

Response = tuple[InferResult, InferenceServerException | None]

# A Triton that is stopping waits for every open stream.
_IDLE_SECONDS = 3


class _Stream:
    def __init__(self, client: InferenceServerClient) -> None:
        self._requests: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        try:
            self._responses = client.stream_infer(self._outgoing())
        except grpc.aio.UsageError:
            raise Unavailable("the connection to Triton has been closed") from None

    async def ask(self, request: dict[str, Any]) -> Response:
        self._requests.put_nowait(request)
        try:
            response: Response = await anext(self._responses)
        except grpc.RpcError as error:
            raise Unavailable(f"Triton is not answering ({error.code().name})") from None
        except StopAsyncIteration:
            raise Unavailable("Triton closed the stream without an answer") from None
        return response

    async def finish(self) -> None:
        """A cancel just after a quick answer can leave Triton unable to unload the model."""
        self._requests.put_nowait(None)
        with suppress(grpc.RpcError):
            await anext(self._responses, None)

    def cancel(self) -> None:
        self._responses.cancel()

    async def _outgoing(self) -> AsyncIterator[dict[str, Any]]:
        while request := await self._requests.get():
            yield request


class Streams:
    def __init__(self, client: InferenceServerClient) -> None:
        self._client = client
        self._idle: dict[_Stream, asyncio.TimerHandle] = {}

    async def ask(self, request: dict[str, Any], *, keep: bool = True) -> Response:
        """Cancelling this cancels the request in Triton."""
        if keep and self._idle:
            stream, expiry = self._idle.popitem()
            expiry.cancel()
        else:
            stream = _Stream(self._client)
        try:
            response = await stream.ask(request)
            if not (keep or response[1]):
                await stream.finish()
        except BaseException:
            stream.cancel()
            raise
        if keep and not response[1]:
            loop = asyncio.get_running_loop()
            self._idle[stream] = loop.call_later(_IDLE_SECONDS, self._drop, stream)
        else:
            stream.cancel()
        return response

    def drop_idle(self) -> None:
        for stream in list(self._idle):
            self._drop(stream)

    def _drop(self, stream: _Stream) -> None:
        self._idle.pop(stream).cancel()
        stream.cancel()
