"""The three places where engines can run: in our own Triton, in another, or in this process."""

import asyncio
import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Protocol

from tallgrass._address import Address
from tallgrass._errors import ScorerError, TallgrassError
from tallgrass_server.engines.contract import Engine
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton.engine import TritonEngine
from tallgrass_server.triton.process import TritonProcess
from tallgrass_server.triton.repository import write_model

Settings = Mapping[str, EngineSettings]


class Backend(Protocol):
    description: str

    async def start(self, models: Settings) -> Mapping[str, Engine]:
        """Give a checked engine for each name."""

    async def wait_for_fault(self) -> str:
        """Return, with the cause, when only a stop and a start can help."""

    async def stop(self) -> None:
        """Undo start, even one that failed half way."""


class _Unwatched:
    """The part that backends with no process of their own share."""

    def __init__(self) -> None:
        self._engines: dict[str, Engine] = {}

    async def wait_for_fault(self) -> str:
        never: asyncio.Future[str] = asyncio.Future()
        return await never

    async def stop(self) -> None:
        while self._engines:
            await self._engines.popitem()[1].close()


class InProcess(_Unwatched):
    description = "in this process"

    async def start(self, models: Settings) -> Mapping[str, Engine]:
        for name, settings in models.items():
            try:
                self._engines[name] = await asyncio.to_thread(settings.load)
            except TallgrassError:
                raise
            except Exception as error:
                cause = str(error).strip().partition("\n")[0]
                raise ScorerError(f"cannot load {name}: {type(error).__name__}: {cause}") from error
        return self._engines


class RunningTriton(_Unwatched):
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._address = address
        self.description = f"on the Triton at {address.target}"

    async def start(self, models: Settings) -> Mapping[str, Engine]:
        for name in models:
            self._engines[name] = engine = TritonEngine(self._address, name)
            await engine.check()
        return self._engines


class OwnTriton:
    description = "on Triton"

    def __init__(self, home: Path, log: Path | None) -> None:
        """With no log, Triton's output goes when it stops."""
        self._home, self._log = home, log
        self._cleanup = AsyncExitStack()

    async def start(self, models: Settings) -> Mapping[str, Engine]:
        scratch = Path(
            self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tallgrass-"))
        )
        for name, settings in models.items():
            write_model(scratch / "models", name, settings)
        self._process = TritonProcess(self._home, scratch / "models", self._log or scratch / "log")
        connection = RunningTriton(self._process.address)
        # The process goes first, so that requests in flight fail as unavailable.
        self._cleanup.push_async_callback(connection.stop)
        self._cleanup.push_async_callback(self._process.stop)
        await self._process.start()
        return await connection.start(models)

    async def wait_for_fault(self) -> str:
        return await self._process.wait_for_fault()

    async def stop(self) -> None:
        await self._cleanup.aclose()
