"""Streams to Triton that carry one request at a time, and are used again.

A stream's errors name no request, so requests cannot share one. A new stream for each would cost
more than all else in the round trip.

Every stream is ended in order. gRPC's own cancel can leave Triton unable ever to unload the model,
so a request is stopped by a second one that names it.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import grpc

from tallgrass.protocol.errors import Unavailable

# Triton's ModelInferRequest and ModelStreamInferResponse.
Request = Any
Response = Any
Call = grpc.aio.StreamStreamCall[Request, Response]

# A Triton that is stopping waits for every open stream.
_IDLE_SECONDS = 3
# A Triton that takes longer to end a stream is broken, and so past harming by a cancel.
_END_SECONDS, _CLOSE_SECONDS = 60, 5


class _Stream:
    def __init__(self, open_call: Callable[[], Call]) -> None:
        try:
            self._call = open_call()
        except grpc.aio.UsageError:
            raise Unavailable("the connection to Triton has been closed") from None
        self._written = asyncio.Event()

    async def ask(self, request: Request) -> Response:
        """Send a request and read its response. Both outlive a cancel, or gRPC would pass it on."""
        self._written.clear()
        self._exchange = asyncio.ensure_future(self._write_and_read(request))
        return await asyncio.shield(self._exchange)

    async def finish(self, last: Request | None) -> None:
        """Say that no more will come after `last`, and read until Triton has said the same."""
        await self._written.wait()
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            if last:
                await self._call.write(last)
            await self._call.done_writing()
        with suppress(grpc.RpcError, Unavailable):
            await self._exchange
            while await self._call.read() is not grpc.aio.EOF:
                pass

    def cancel(self) -> None:
        self._exchange.cancel()
        self._call.cancel()

    async def _write_and_read(self, request: Request) -> Response:
        try:
            try:
                # A stream that has ended takes no write, and the read tells why it has.
                with suppress(asyncio.InvalidStateError):
                    await self._call.write(request)
            finally:
                self._written.set()
            response = await self._call.read()
        except grpc.RpcError as error:
            raise Unavailable(f"Triton is not answering ({error.code().name})") from None
        if response is grpc.aio.EOF:
            raise Unavailable("Triton closed the stream without an answer")
        return response


class Streams:
    """A pool of gRPC streams to one model in Triton."""

    def __init__(
        self,
        open_call: Callable[[], Call],
        cancellation: Callable[[], Request],
        until_safe: Callable[[], Awaitable[None]],
    ) -> None:
        """A `cancellation` stops the request whose id it has. Each send awaits `until_safe`."""
        self._open_call, self._cancellation, self._until_safe = open_call, cancellation, until_safe
        self._idle: dict[_Stream, asyncio.TimerHandle] = {}
        self._ending: set[asyncio.Task[None]] = set()

    async def ask(self, request: Request, *, keep: bool = True) -> Response:
        """Cancelling this stops the request's work in Triton."""
        await self._until_safe()
        if keep and self._idle:
            stream, expiry = self._idle.popitem()
            expiry.cancel()
        else:
            stream = _Stream(self._open_call)
        request.id = secrets.token_hex(8)
        try:
            response = await stream.ask(request)
        except asyncio.CancelledError:
            (cancellation := self._cancellation()).id = request.id
            self._end(stream, cancellation)
            raise
        except BaseException:
            self._end(stream)
            raise
        if keep and not response.error_message:
            loop = asyncio.get_running_loop()
            self._idle[stream] = loop.call_later(_IDLE_SECONDS, self._end, stream)
        else:
            self._end(stream)
        return response

    async def close(self) -> None:
        for stream in list(self._idle):
            self._end(stream)
        if self._ending:
            for task in (await asyncio.wait(self._ending, timeout=_CLOSE_SECONDS))[1]:
                task.cancel()

    def _end(self, stream: _Stream, last: Request | None = None) -> None:
        if expiry := self._idle.pop(stream, None):
            expiry.cancel()
        task = asyncio.create_task(self._finish(stream, last))
        self._ending.add(task)
        task.add_done_callback(self._ending.discard)

    async def _finish(self, stream: _Stream, last: Request | None) -> None:
        try:
            async with asyncio.timeout(_END_SECONDS):
                if last:
                    await self._until_safe()
                await stream.finish(last)
        except TimeoutError:
            stream.cancel()
        except asyncio.CancelledError:
            stream.cancel()
            raise
