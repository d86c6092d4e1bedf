"""What any gateway must do for a request, each part by its library alone.

Run as a module, this is the echo's server.
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from tokenizers import Tokenizer
from tritonclient.grpc import InferInput
from tritonclient.grpc.aio import InferenceServerClient

from tallgrass_server.triton.install import install
from tallgrass_server.triton.process import TritonProcess

Part = Callable[[Any], Awaitable[object]]

_CONFIG = """
backend: "python"
input { name: "in" data_type: TYPE_INT32 dims: -1 }
output { name: "out" data_type: TYPE_FP64 dims: -1 }
model_transaction_policy { decoupled: true }
instance_group { count: 1 kind: KIND_CPU }
"""


def tokenizing(folder: Path) -> Part:
    """From a text to its ids, by the library's fastest call."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    async def tokenize(text: str) -> list[int]:
        [encoding] = tokenizer.encode_batch_fast([text], add_special_tokens=False)
        return list(encoding.ids)

    return tokenize


@asynccontextmanager
async def grpc_echo() -> AsyncIterator[Part]:
    """Sends bytes to another process and back."""
    command = [sys.executable, "-m", __name__]
    server = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
    try:
        assert server.stdout
        port = int(await server.stdout.readline())
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            yield channel.unary_unary("/bare/Echo")
    finally:
        server.terminate()
        await server.wait()


@asynccontextmanager
async def triton_round_trip() -> AsyncIterator[Part]:
    """Sends token ids to a model that does nothing, all on one stream."""
    with tempfile.TemporaryDirectory() as folder:
        (entry := Path(folder, "models/bare/1")).mkdir(parents=True)
        entry.with_name("config.pbtxt").write_text(_CONFIG)
        shutil.copy(Path(__file__).with_name("bare_model.py"), entry / "model.py")
        triton = TritonProcess(install(), Path(folder, "models"), Path(folder, "triton.log"))
        waiting: asyncio.Queue[list[int]] = asyncio.Queue()

        async def requests() -> AsyncIterator[dict[str, object]]:
            while ids := await waiting.get():
                tensor = InferInput("in", [len(ids)], "INT32")
                tensor.set_data_from_numpy(np.array(ids, np.int32))
                yield {"model_name": "bare", "inputs": [tensor]}

        async def send(ids: list[int]) -> object:
            waiting.put_nowait(ids)
            result, _ = await anext(responses)
            return result.as_numpy("out")

        try:
            await triton.start()
            async with InferenceServerClient(triton.address.target) as client:
                responses = client.stream_infer(requests())
                yield send
                waiting.put_nowait([])
                await anext(responses, None)
        finally:
            await triton.stop()


async def _serve_echo() -> None:
    async def echo(body: bytes, context: object) -> bytes:
        return body

    methods: dict[str, Any] = {"Echo": grpc.unary_unary_rpc_method_handler(echo)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("bare", methods)])
    print(server.add_insecure_port("127.0.0.1:0"), flush=True)
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(_serve_echo())
