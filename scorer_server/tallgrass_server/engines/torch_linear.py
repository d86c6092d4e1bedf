"""Linear layers, on the fastest matrix multiply that torch has for the device.

On x86 that is oneDNN's: torch's default, MKL, runs at under half its speed on AMD's processors.
torch reaches oneDNN in float32 only through the operators that its own compiler uses.
"""

import torch
from torch import Tensor
from torch.nn import functional

# Under this, the 20 µs that a call to oneDNN costs are more than it saves.
_FEWEST_WEIGHTS = 128 * 128
# oneDNN compiles a kernel for each shape, in about 1 ms, and keeps the last 1,024. Rounding the
# number of rows up to a multiple of this lets it keep all that it needs.
ROW_MULTIPLE = 8
_USUAL_ROWS = 256


def has_onednn(like: Tensor) -> bool:
    """Whether oneDNN has fast kernels for this tensor's device and precision."""
    if not (like.is_cpu and torch.backends.mkldnn.is_available()):  # type: ignore[no-untyped-call]
        return False
    if like.dtype == torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        return False
    x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return x86 and like.dtype in (torch.float32, torch.bfloat16)


def onednn_linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, then: str = "none"
) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, then, [], "")
    return result


class Linear:
    """A layer, with each of the steps that can follow one in a transformer."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight, self._bias = weight, bias

    def __call__(self, x: Tensor) -> Tensor:
        return functional.linear(x, self._weight, self._bias)

    def silu(self, x: Tensor) -> Tensor:
        return functional.silu(self(x), inplace=True)

    def times(self, x: Tensor, other: Tensor) -> Tensor:
        return self(x).mul_(other)

    def plus(self, x: Tensor, other: Tensor) -> Tensor:
        return self(x).add_(other)


class _PackedLinear(Linear):
    """Its weights are laid out once as oneDNN's kernel reads them."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS), bias)

    def __call__(self, x: Tensor) -> Tensor:
        return onednn_linear(x, self._weight, self._bias)


def fastest_linear(weight: Tensor, bias: Tensor | None = None) -> Linear:
    return (_PackedLinear if _gains(weight) else Linear)(weight, bias)


class _OneDnnModule(torch.nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return onednn_linear(input, self.weight, self.bias)


def speed_up_linears(model: torch.nn.Module) -> None:
    """For a model's own code, which may read a layer's weights, and so needs them unpacked."""
    for module in model.modules():
        if type(module) is torch.nn.Linear and _gains(module.weight):
            module.__class__ = _OneDnnModule


def _gains(weight: Tensor) -> bool:
    return weight.numel() >= _FEWEST_WEIGHTS and has_onednn(weight)
