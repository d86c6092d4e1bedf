"""An Engine that stands for a model in Triton, reached through tritonclient's gRPC stubs."""

import asyncio
import json
import os
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import grpc
import psutil
from tritonclient.grpc import service_pb2 as pb
from tritonclient.grpc.service_pb2_grpc import GRPCInferenceServiceStub

from tallgrass.protocol.address import Address
from tallgrass.protocol.errors import InputError, ScorerError, Unavailable, UnknownModel
from tallgrass_server.engines.contract import Prompt, Readout
from tallgrass_server.triton import known_answer, tensors
from tallgrass_server.triton.repository import triton_name
from tallgrass_server.triton.streams import Request, Streams

_CHECK_SECONDS = 20
_POLL_SECONDS = 0.05
_KNOWN_ANSWER: dict[str, str | bool] = {
    known_answer.PARAMETER: True,
    tensors.CACHE_SALT: known_answer.CACHE_SALT,
}
# The states in /proc of a process that a signal or a debugger has stopped.
_PAUSED = (b"T", b"t")


class TritonEngine:
    """One model in Triton, as an Engine."""

    def __init__(self, address: Address, model: str) -> None:
        self._address, self._model = address, triton_name(model)
        target, options = address.target, address.channel_options()
        self._channel = (
            grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(), options)
            if address.tls
            else grpc.aio.insecure_channel(target, options)
        )
        self._triton = GRPCInferenceServiceStub(self._channel)
        cancellation = partial(self._request, known_answer.PROMPTS, {tensors.CANCEL: True})
        self._streams = Streams(self._triton.ModelStreamInfer, cancellation, self._wait_out_pause)
        # Of the model's process, where this one can see it.
        self._stat: BinaryIO | None = None

    async def score(self, prompts: Sequence[Prompt], cache_salt: str = "") -> Readout:
        return await self._infer(prompts, {tensors.CACHE_SALT: cache_salt})

    async def close(self) -> None:
        await self._streams.close()
        await self._channel.close()
        if self._stat:
            self._stat.close()

    async def loaded_folder(self) -> Path:
        """The model's folder, as Triton's machine names it."""
        return Path(
            json.loads((await self._config()).parameters["settings"].string_value)["folder"]
        )

    async def is_loading(self) -> bool:
        """Whether Triton is still away. It listens only once it has tried to load its models."""
        try:
            entry = await self._entry()
        except Unavailable:
            return True
        return entry is not None and entry.state == "LOADING"

    async def check(self) -> None:
        """Raise unless Triton has loaded the model and passes numbers to and from it intact."""
        entry = await self._entry()
        if entry is None or not (entry.state == "READY" or entry.reason):
            raise UnknownModel(
                f"the Triton at {self._address.target} has not loaded {self._model!r}; add it to "
                "its repository with `tallgrass pull MODEL --triton-repository DIR`"
            )
        if entry.state != "READY":
            cause = entry.reason.partition("\n")[0].removeprefix("Internal: ")
            kind = InputError if cause.startswith("InputError") else ScorerError
            raise kind(f"Triton cannot load {self._model}: {cause.removeprefix('InputError: ')}")
        if [tensor.name for tensor in (await self._config()).input] != [tensors.INPUT]:
            raise InputError(
                f"another version of Tallgrass wrote {self._model} in Triton's repository; write "
                "it again with `tallgrass pull MODEL --triton-repository DIR`, and restart Triton"
            )
        try:
            answer = await self._infer(known_answer.PROMPTS, _KNOWN_ANSWER, _CHECK_SECONDS)
            if answer != known_answer.work_out(known_answer.PROMPTS, known_answer.CACHE_SALT):
                raise ScorerError("the numbers came back changed")
        except ScorerError as error:
            raise ScorerError(
                f"{self._model} fails the known-answer check in Triton ({error}). Check that "
                "Triton's Python has this version of Tallgrass, and numpy 1.26 or 2"
            ) from None
        if process := await self.process():
            with suppress(OSError):
                self._stat = _open_stat(process.pid)

    async def fault(self, seconds: float) -> str | None:
        """Send a heartbeat through the model's process, and return what is wrong, if anything."""
        try:
            await self._infer(known_answer.PROMPTS, _KNOWN_ANSWER, seconds)
        except ScorerError as error:
            return str(error)
        return None

    async def reload(self) -> None:
        """Have Triton load the model again, the only cure for a dead one short of a restart."""
        try:
            unload = pb.RepositoryModelUnloadRequest(model_name=self._model)
            await self._triton.RepositoryModelUnload(unload, timeout=_CHECK_SECONDS)
            await self._triton.RepositoryModelLoad(
                pb.RepositoryModelLoadRequest(model_name=self._model)
            )
        except grpc.RpcError as error:
            raise Unavailable(
                f"the Triton at {self._address.target} cannot reload {self._model} "
                f"({error.details()}); restart it, best with --model-control-mode=explicit"
            ) from None

    async def process(self) -> psutil.Process | None:
        """The model's process, if this one can see it."""
        told = await self._infer(known_answer.PROMPTS, {tensors.PROCESS: True}, _CHECK_SECONDS)
        with suppress(psutil.Error):
            # From another machine or container, that id is some other process.
            process = psutil.Process(told.cached_tokens)
            if abs(process.create_time() - told.queue_ms / 1000) < 2 and "triton" in process.name():
                return process
        return None

    async def _entry(self) -> Any:
        """The model's line in Triton's index of its repository, or None."""
        try:
            request = pb.RepositoryIndexRequest()
            index = await self._triton.RepositoryIndex(request, timeout=_CHECK_SECONDS)
        except grpc.RpcError as error:
            raise Unavailable(
                f"no Triton answers at {self._address.target} ({error.code().name})"
            ) from None
        return next((entry for entry in index.models if entry.name == self._model), None)

    async def _config(self) -> Any:
        try:
            request = pb.ModelConfigRequest(name=self._model)
            return (await self._triton.ModelConfig(request, timeout=_CHECK_SECONDS)).config
        except grpc.RpcError as error:
            raise Unavailable(f"Triton cannot describe {self._model}: {error.details()}") from None

    async def _wait_out_pause(self) -> None:
        """Wait while the model is paused. Triton 2.51 crashes if a request lies untaken for 1 s."""
        with suppress(OSError, ValueError):
            while self._stat and _is_paused(self._stat):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)

    def _request(self, prompts: Sequence[Prompt], parameters: Mapping[str, str | bool]) -> Request:
        length, content = tensors.pack_prompts(prompts)
        request = pb.ModelInferRequest(model_name=self._model, raw_input_contents=[content])
        request.inputs.add(name=tensors.INPUT, datatype=tensors.INPUT_TYPE, shape=[length])
        for name, value in parameters.items():
            if isinstance(value, str):
                request.parameters[name].string_param = value
            else:
                request.parameters[name].bool_param = value
        return request

    async def _infer(
        self,
        prompts: Sequence[Prompt],
        parameters: Mapping[str, str | bool],
        seconds: float | None = None,
    ) -> Readout:
        """Send one request to the model. Only checks have a time limit."""
        request = self._request(prompts, parameters)
        try:
            async with asyncio.timeout(seconds):
                # Heartbeats never end, so a stream that they kept would never be closed.
                response = await self._streams.ask(request, keep=seconds is None)
        except TimeoutError:
            raise Unavailable(f"{self._model} has stopped answering in Triton") from None
        if failure := response.error_message:
            # Any failure but the engine's own comes from a Triton that is breaking or stopping.
            _, is_engines, cause = failure.partition(tensors.ENGINE_FAILED)
            if is_engines:
                raise ScorerError(f"{self._model}: {cause}")
            raise Unavailable(f"Triton cannot run {self._model}: {failure}")
        try:
            [content] = response.infer_response.raw_output_contents
            return tensors.unpack_readout(content, prompts)
        except (ValueError, struct.error) as error:
            raise ScorerError(f"Triton's answer is malformed: {error}") from None


def _open_stat(pid: int) -> BinaryIO:
    """It is kept open, since psutil's status() would take a twelfth of the gateway's time."""
    return Path(f"/proc/{pid}/task/{pid}/stat").open("rb", buffering=0)


def _is_paused(stat: BinaryIO) -> bool:
    return os.pread(stat.fileno(), 64, 0).rpartition(b") ")[2].startswith(_PAUSED)
