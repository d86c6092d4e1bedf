"""The Muon optimizer. Torch's own always works in bfloat16, which most CPUs only emulate."""

from typing import Any

import torch

from tallgrass_server.distil.device import has_bfloat16

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.05
# Of the odd polynomial that takes each singular value to about 1, as Keller Jordan published it.
_A, _B, _C, _ITERATIONS = 3.4445, -4.775, 2.0315, 5


class Muon(torch.optim.Optimizer):
    """An optimizer that orthogonalizes each matrix's step. It takes learning rates like AdamW's."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            alike: dict[torch.Size, list[Any]] = {}
            for weight in group["params"]:
                alike.setdefault(weight.shape, []).append(weight)
            for shape, weights in alike.items():
                slopes = torch.stack([weight.grad for weight in weights])
                mean = self.state[weights[0]].setdefault("mean", torch.zeros_like(slopes))
                mean.lerp_(slopes, 1 - _MOMENTUM)
                dtype = torch.bfloat16 if has_bfloat16(mean.device) else mean.dtype
                directions = _orthogonal(slopes.lerp(mean, _MOMENTUM).to(dtype))
                for weight, direction in zip(weights, directions, strict=True):
                    weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                    weight.sub_(direction, alpha=group["lr"] * 0.2 * max(shape) ** 0.5)


def _orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    x: torch.Tensor = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x
