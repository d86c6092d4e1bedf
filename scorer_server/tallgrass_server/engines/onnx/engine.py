"""The ONNX engine: its session, and the pass that runs pieces of prompts through it."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import numpy as np

from tallgrass_server.engines.onnx.file import GRAPH, WEIGHTS, require_graph
from tallgrass_server.engines.prefill.engine import CHUNK_TOKENS, QueuedEngine
from tallgrass_server.engines.prefill.packed import PackedRunner, Piece
from tallgrass_server.engines.prefill.prefix_cache import PrefixCache
from tallgrass_server.engines.prefill.spans import Span, join
from tallgrass_server.models.folder import read_object

# Dozens of a student's prompts. Until a cache is full each prompt takes fresh memory from the
# system, which adds a third to its time.
_CACHE_MIB = 64


class OnnxEngine(QueuedEngine):
    """An Engine on ONNX Runtime. No threads means one, which leaves the other cores to others."""

    def __init__(self, folder: str, *, cache_mib: float = _CACHE_MIB, threads: int = 0) -> None:
        require_graph(path := Path(folder), folder)
        worker = ThreadPoolExecutor(1, "onnx-engine")
        # There, since only the thread that opens a session is set to flush tiny numbers to zero.
        model = _Llama(worker.submit(_open_session, path, threads or 1).result())
        self.cache = PrefixCache(int(cache_mib * 2**20))
        vocabulary = read_object(path / "config.json")["vocab_size"]
        super().__init__(PackedRunner(model, self.cache, CHUNK_TOKENS), vocabulary, worker)


class _ArraySpan(Span):
    def compact(self) -> Self:
        return type(self)(
            [
                x.copy() if x.base is not None and x.base.nbytes > x.nbytes else x
                for x in self.tensors
            ]
        )

    @staticmethod
    def concatenate(tensors: Sequence[Any]) -> Any:
        return np.concatenate(tensors, -2)


class _Llama:
    """A PackedModel over the graph that `export` writes, which takes one piece at a time."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._layers, self._heads, _, self._size = session.get_outputs()[1].shape
        self._prefix_names = [one.name for one in session.get_inputs()[3:]]
        self.layers_run = 0

    def new_span(self, count: int) -> Span:
        return _ArraySpan([np.empty((self._layers, self._heads, count, self._size), np.float32)])

    def __call__(self, pieces: Sequence[Piece]) -> list[list[float]]:
        found = [(piece, self._run(piece)) for piece in pieces]
        return [logits for piece, logits in found if piece.candidates is not None]

    def _run(self, piece: Piece) -> list[float]:
        *before, own = piece.spans
        [prefix] = join(before or [self.new_span(0)]).tensors
        parts = prefix.reshape(2 * self._layers, 1, self._heads // 2, piece.start, self._size)
        inputs = {
            "tokens": np.array(piece.tokens[piece.start :], np.int64),
            "positions": np.arange(piece.start, len(piece.tokens), dtype=np.int64),
            "candidates": np.array(piece.candidates or (0,), np.int64),
            **dict(zip(self._prefix_names, parts, strict=True)),
        }
        try:
            logits, own.tensors[0][:] = self._session.run(None, inputs)
        except Exception as error:
            # ONNX Runtime's errors have no base class of their own.
            raise RuntimeError(error) from error
        self.layers_run += self._layers
        found: list[float] = logits.tolist()
        return found if piece.candidates else []


def _open_session(folder: Path, threads: int) -> Any:
    # Without this before its import, ONNX Runtime reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    # It would keep a plan of memory for each length of prompt that it meets.
    options.enable_mem_pattern = False
    # As bytes: it refuses a link to the weights, and would map a file that may be written again.
    weights = (folder / WEIGHTS).read_bytes()
    options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
    graph = (folder / GRAPH).read_bytes()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
