"""Our decoupled Python model. This module runs inside Triton's stub process."""

import asyncio
import json
import locale
import sys
import traceback
from contextlib import suppress
from typing import Any

import numpy as np
import triton_python_backend_utils as backend
from numpy.typing import NDArray

from tallgrass._errors import Unavailable
from tallgrass_server.engines.contract import Engine, Readout
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton import known_answer, tensors

# Each look for a cancel takes a core from the engine, so the pause between two doubles.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.16


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        sys.unraisablehook = _report_unraisable
        _read_files_as_utf8()
        parameters = json.loads(arguments["model_config"])["parameters"]
        settings = EngineSettings(**json.loads(parameters["settings"]["string_value"]))
        self._engine = self.load(settings)
        self._death: Unavailable | None = None

    def load(self, settings: EngineSettings) -> Engine:
        return settings.load()

    async def execute(self, requests: list[Any]) -> None:
        await asyncio.gather(*map(self._answer, requests))

    def finalize(self) -> None:
        asyncio.run(self._engine.close())

    async def _answer(self, request: Any) -> None:
        """Always send a final response: without one the caller waits for ever."""
        sender = request.get_response_sender()
        try:
            arrays = tensors.pack_readout(await self._readout(request, sender))
            response = backend.InferenceResponse([_tensor(*item) for item in arrays.items()])
        except asyncio.CancelledError:
            error = backend.TritonError("cancelled", backend.TritonError.CANCELLED)
            response = backend.InferenceResponse(error=error)
        except Exception as failure:
            backend.Logger.log_error(traceback.format_exc())
            mark = tensors.ENGINE_FAILED
            if isinstance(failure, Unavailable):
                self._death, mark = failure, ""
            response = backend.InferenceResponse(error=backend.TritonError(f"{mark}{failure}"))
        sender.send(response, flags=backend.TRITONSERVER_RESPONSE_COMPLETE_FINAL)

    async def _readout(self, request: Any, sender: Any) -> Readout:
        # Heartbeats too, so that the gateway has the model loaded again.
        if self._death:
            raise Unavailable(str(self._death))
        # as_numpy() would silently repeat the first element under numpy 2.
        arrays = {tensor.name(): np.from_dlpack(tensor) for tensor in request.inputs()}
        prompts = tensors.unpack_prompts(arrays)
        if json.loads(request.parameters() or "{}").get(known_answer.PARAMETER):
            return known_answer.work_out(prompts)
        if sender.is_cancelled():
            raise asyncio.CancelledError
        work = asyncio.ensure_future(self._engine.score(prompts))
        # Triton only marks a request as cancelled. Stopping the work is up to us.
        pause = _FIRST_PAUSE
        while not (await asyncio.wait([work], timeout=pause))[0]:
            pause = min(2 * pause, _LONGEST_PAUSE)
            if sender.is_cancelled():
                work.cancel()
        return work.result()


def _read_files_as_utf8() -> None:
    """The stub ignores the locale and reads files as ASCII, so vLLM could not be imported."""
    if locale.setlocale(locale.LC_CTYPE) in ("C", "POSIX"):
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, "C.UTF-8")


def _report_unraisable(event: Any) -> None:
    """Triton marks a DLPack capsule as used by a name that numpy does not know.

    numpy then complains of it, harmlessly, for every output tensor, which would flood the log.
    """
    if "PyCapsule_GetPointer called with incorrect name" not in str(event.exc_value):
        sys.__unraisablehook__(event)


def _tensor(name: str, array: NDArray[Any]) -> Any:
    """The constructor gives an empty tensor under numpy 2; from_dlpack hangs under numpy 1."""
    if np.__version__.startswith("1."):
        return backend.Tensor(name, array)
    return backend.Tensor.from_dlpack(name, array)
