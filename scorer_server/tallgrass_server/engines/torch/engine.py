"""The torch engine, and the loading of its model."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import transformers

from tallgrass.protocol.errors import InputError
from tallgrass_server.engines.contract import Readout
from tallgrass_server.engines.prefill.engine import CHUNK_TOKENS, QueuedEngine
from tallgrass_server.engines.prefill.job import Job, Runner
from tallgrass_server.engines.prefill.packed import PackedRunner
from tallgrass_server.engines.prefill.prefix_cache import PrefixCache
from tallgrass_server.engines.torch.device import pick_device
from tallgrass_server.engines.torch.general import GeneralRunner
from tallgrass_server.engines.torch.llama import Llama, is_llama

_DTYPES = ("auto", "float32", "bfloat16", "float16")


class TorchEngine(QueuedEngine):
    """An Engine on torch, which takes requests in order. No threads means torch's default."""

    def __init__(
        self,
        folder: str,
        *,
        device: str = "auto",
        cache_mib: float = 1024,
        threads: int = 0,
        dtype: str = "auto",
    ) -> None:
        if threads:
            torch.set_num_threads(threads)
        place = pick_device(device)
        model = _load(folder, place, _pick_dtype(dtype, place))
        vocabulary = len(model.get_input_embeddings().weight)
        self.cache = PrefixCache(int(cache_mib * 1024 * 1024))
        runner: Runner = (
            PackedRunner(Llama(model), self.cache, CHUNK_TOKENS)
            if is_llama(model)
            else GeneralRunner(model, self.cache, CHUNK_TOKENS)
        )
        # Numbers too small to matter take a slow path in the CPU. The setting is a thread's own.
        worker = ThreadPoolExecutor(1, "torch-engine", torch.set_flush_denormal, (True,))
        super().__init__(runner, vocabulary, worker)

    @torch.inference_mode()
    def _take_turn(self, job: Job) -> Readout:
        return super()._take_turn(job)


def _pick_dtype(name: str, device: torch.device) -> str:
    if name not in _DTYPES:
        raise InputError(f"the dtype must be one of {', '.join(_DTYPES)}, not {name!r}")
    # Most CPUs have no half-precision arithmetic, and emulate it several times slower.
    return "float32" if name == "auto" and device.type == "cpu" else name


def _load(folder: str, device: torch.device, dtype: str) -> Any:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    loader: Any = transformers.AutoModelForCausalLM
    model, report = loader.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    # transformers would fill the gaps with random numbers.
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} of its weights, such as {missing[0]}")
    return model.to(device).eval().requires_grad_(False)
