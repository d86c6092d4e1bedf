"""How a student does on the held-out games, and the temperature that fits them best."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch

from tallgrass_server.distil.examples import Example
from tallgrass_server.distil.prompts import Prompts
from tallgrass_server.distil.student import Student, surprise

_MOST_QUESTIONS = 4_000
# From a quarter to four, in steps of about 2%.
_TEMPERATURES = [2 ** (power / 32) for power in range(-64, 65)]
# An option this close to the teacher's best is as good.
_TIE = 1e-4


def sample_of(held_out: Sequence[Example]) -> list[Example]:
    return random.Random(0).sample(held_out, min(len(held_out), _MOST_QUESTIONS))


@torch.no_grad()
def evaluate(student: Student, prompts: Prompts) -> dict[str, Any]:
    sample = prompts.examples
    asked, agreed, by_chance = Counter[str](), Counter[str](), dict[str, float]()
    surprises = torch.zeros(len(_TEMPERATURES))
    groups = list(prompts.rows(range(len(sample))))
    each = student.logits([rows for _, rows in groups])
    for (places, rows), logits in zip(groups, each, strict=True):
        surprises += torch.stack([surprise(logits / one, rows) for one in _TEMPERATURES]).cpu()
        for place, choice in zip(places, logits.argmax(-1).tolist(), strict=True):
            example = sample[place]
            are_best = [p > max(example.probabilities) - _TIE for p in example.probabilities]
            asked[kind := example.kind] += 1
            agreed[kind] += are_best[choice]
            by_chance[kind] = by_chance.get(kind, 0) + sum(are_best) / len(are_best)
    return {
        "temperature": _TEMPERATURES[int(surprises.argmin())],
        "held_out": {
            kind: {"questions": n, "agreement": agreed[kind] / n, "chance": by_chance[kind] / n}
            for kind, n in sorted(asked.items())
        },
    }
