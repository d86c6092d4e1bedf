"""The training loop. What a step does follows from the seed and its number, so it can resume."""

import io
import random
import time
from datetime import timedelta
from typing import cast

import torch

from tallgrass.system.console import progress
from tallgrass_server.distil.muon import Muon
from tallgrass_server.distil.prompts import Prompts
from tallgrass_server.distil.sampling import Sampler
from tallgrass_server.distil.student import Student
from tallgrass_server.distil.work_folder import WorkFolder

_RATE, _EMBEDDING_RATE, _WARM_UP_STEPS = 3e-3, 1e-2, 30
# Of the steps: the rate falls to nothing over the last so many.
_COOLING = 0.4
_SECONDS_BETWEEN_CHECKPOINTS = 10
_CHECKPOINT = "checkpoint.pt"


def train(student: Student, prompts: Prompts, work: WorkFolder) -> None:
    plan, optimizers = work.plan, _optimizers(student)
    sampler = Sampler(prompts.examples)
    parts: list[torch.nn.Module | torch.optim.Optimizer] = [student, sampler, *optimizers]
    first = 0
    if saved := work.read(_CHECKPOINT):
        first, states = torch.load(io.BytesIO(saved), "cpu", weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        progress.print(f"Going on after step {first:,}")
    started = kept = time.monotonic()
    losses = []
    for step in range(first + 1, plan.steps + 1):
        chance = random.Random(f"step {plan.seed} {step}")
        drawn = sampler.draw(plan.batch, chance.getrandbits(63))
        groups = list(prompts.rows(drawn, chance.getrandbits(63)))
        loss, errors = student.loss([rows for _, rows in groups])
        loss.backward()  # type: ignore[no-untyped-call]
        losses.append(loss.detach())
        # Only the smooth part of a quantity's embedding is learnt.
        cast(torch.Tensor, student.table.grad)[student.numbers.quantities] = 0
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1)
        share = min(1, step / _WARM_UP_STEPS, (plan.steps + 1 - step) / (_COOLING * plan.steps))
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * share * plan.pace
            optimizer.step()
            optimizer.zero_grad()
        sampler.mark([place for places, _ in groups for place in places], errors.cpu())
        now = time.monotonic()
        if now > kept + _SECONDS_BETWEEN_CHECKPOINTS or step in (first + 1, plan.steps):
            torch.save((step, [part.state_dict() for part in parts]), content := io.BytesIO())
            work.write(_CHECKPOINT, content.getvalue())
            mean = float(torch.stack(losses).mean())
            left = timedelta(seconds=round((now - started) / (step - first) * (plan.steps - step)))
            progress.print(f"Step {step:,} of {plan.steps:,}: loss {mean:.3f}, {left} left")
            kept, losses = now, []


def _optimizers(student: Student) -> list[torch.optim.Optimizer]:
    """Muon for the layers' matrices, and AdamW for the rest."""
    matrices = [one for one in student.llama.model.layers.parameters() if one.ndim == 2]
    vectors = [one for one in student.parameters() if one.ndim == 1]
    rest = [
        {"params": [student.table, student.numbers.weight], "peak": _EMBEDDING_RATE},
        {"params": vectors, "peak": _RATE},
    ]
    return [
        Muon(matrices, {"peak": _RATE}),
        torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]
