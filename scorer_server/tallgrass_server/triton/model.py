"""Our decoupled Python model. This module runs inside Triton's stub process."""

import asyncio
import json
import locale
import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import triton_python_backend_utils as backend
from numpy.typing import NDArray

from tallgrass.protocol.errors import Unavailable
from tallgrass_server.engines.contract import Readout
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.engines.watchdog import Watchdog
from tallgrass_server.triton import known_answer, tensors
from tallgrass_server.triton.process import USUAL_LIBRARY_PATH

# For the answer that gives the cause to get out, before a broken engine's process ends.
_LAST_WORDS_SECONDS = 1


class TritonPythonModel:
    """The class that Triton loads. Users' model repositories import it by this path."""

    def initialize(self, arguments: dict[str, str]) -> None:
        sys.unraisablehook = report_unraisable
        _close_shared_memory_to_others()
        _restore_library_path()
        _read_files_as_utf8()
        parameters = json.loads(arguments["model_config"])["parameters"]
        settings = EngineSettings(**json.loads(parameters["settings"]["string_value"]))
        self._engine = self.load(settings)
        # By request id.
        self._work: dict[str, asyncio.Task[Any] | None] = {}

    def load(self, settings: EngineSettings) -> Watchdog:
        return settings.load()

    async def execute(self, requests: list[Any]) -> None:
        """Triton calls this in a task for each request, since the model declares no batching."""
        for request in requests:
            await self._answer(request)

    def finalize(self) -> None:
        asyncio.run(self._engine.close())

    async def _answer(self, request: Any) -> None:
        """Answer a request, always with a final response: without one the caller waits for ever."""
        sender = request.get_response_sender()
        try:
            values = np.array(tensors.pack_readout(await self._readout(request)), np.float64)
            response = backend.InferenceResponse([output_tensor(tensors.OUTPUT, values)])
        except asyncio.CancelledError:
            response = backend.InferenceResponse(error=backend.TritonError("cancelled"))
        except Exception as failure:
            backend.Logger.log_error(traceback.format_exc())
            mark = tensors.ENGINE_FAILED
            if isinstance(failure, Unavailable):
                # Only that frees a stuck engine's memory, and lets Triton load the model again.
                threading.Timer(_LAST_WORDS_SECONDS, os._exit, [1]).start()
                mark = ""
            response = backend.InferenceResponse(error=backend.TritonError(f"{mark}{failure}"))
        sender.send(response, flags=backend.TRITONSERVER_RESPONSE_COMPLETE_FINAL)

    async def _readout(self, request: Any) -> Readout:
        # as_numpy() would silently repeat the first element under numpy 2.
        values = np.from_dlpack(request.inputs()[0]).tolist()
        prompts, name = tensors.unpack_prompts(values), request.request_id()
        parameters = json.loads(request.parameters() or "{}")
        salt, plain = parameters.get(tensors.CACHE_SALT, ""), known_answer.work_out
        if parameters.get(known_answer.PARAMETER):
            self._engine.check()
            return plain(prompts, salt)
        if parameters.get(tensors.PROCESS):
            started_ms = psutil.Process().create_time() * 1000
            return Readout(plain(prompts, salt).logits, os.getpid(), started_ms, 0)
        if parameters.get(tensors.CANCEL):
            if work := self._work.get(name):
                work.cancel()
            return plain(prompts, salt)
        self._work[name] = asyncio.current_task()
        try:
            return await self._engine.score(prompts, salt)
        finally:
            self._work.pop(name, None)


def _close_shared_memory_to_others() -> None:
    """Make private the file that prompts pass through, which Triton lets anyone read."""
    for mapped in psutil.Process().memory_maps():
        if mapped.path.startswith("/dev/shm/"):
            with suppress(OSError):
                Path(mapped.path).chmod(0o600)


def _restore_library_path() -> None:
    """Put back LD_LIBRARY_PATH, so that programs started here find their own libraries."""
    if usual := os.environ.get(USUAL_LIBRARY_PATH):
        os.environ["LD_LIBRARY_PATH"] = usual
    elif usual is not None:
        os.environ.pop("LD_LIBRARY_PATH", None)


def _read_files_as_utf8() -> None:
    """Set a UTF-8 locale. The stub reads files as ASCII, so vLLM could not be imported."""
    if locale.setlocale(locale.LC_CTYPE) in ("C", "POSIX"):
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, "C.UTF-8")


def report_unraisable(event: Any) -> None:
    """Report all but one error, from Triton's name for a used DLPack capsule.

    numpy complains of that name, harmlessly, for every output tensor, which would flood the log.
    """
    if "PyCapsule_GetPointer called with incorrect name" not in str(event.exc_value):
        sys.__unraisablehook__(event)


def output_tensor(name: str, array: NDArray[Any]) -> Any:
    """An output tensor. The constructor's is empty under numpy 2; from_dlpack hangs under 1."""
    if np.__version__.startswith("1."):
        return backend.Tensor(name, array)
    return backend.Tensor.from_dlpack(name, array)
