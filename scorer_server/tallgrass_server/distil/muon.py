"""The Muon optimizer. Torch's own works in bfloat16, which most CPUs only emulate, and slowly."""

from typing import Any

import torch

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.05
# Of the odd polynomial that takes each singular value to about 1, as Keller Jordan published it.
_A, _B, _C, _ITERATIONS = 3.4445, -4.775, 2.0315, 5


class Muon(torch.optim.Optimizer):
    """Its steps are sized as AdamW's are, so the two take like rates."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                mean = state.setdefault("mean", torch.zeros_like(weight))
                mean.lerp_(weight.grad, 1 - _MOMENTUM)
                direction = _orthogonal(weight.grad.lerp(mean, _MOMENTUM))
                weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                weight.sub_(direction, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x: torch.Tensor = matrix / torch.linalg.matrix_norm(matrix).clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x
