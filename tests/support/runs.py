"""A game small enough to test the play loop with, and a reader for run folders."""

import json
import random

from tallgrass_harness.game import Decision, Effect, Option, Outcome


class Climb:
    """Climb to a height, with a slip now and then."""

    def __init__(self, seed, top=1000):
        self._random, self._top, self.height = random.Random(seed), top, 0

    def identity(self):
        return {"versions": {"climb": "1"}, "top": self._top}

    def next(self):
        if self.height >= self._top:
            return Outcome("finished")
        options = [Option(f"Climb {rungs}", None, rungs) for rungs in (1, 2, 3)]
        kind = "battle" if self.height % 2 else "overworld"
        return Decision(kind, {"height": self.height}, "How far?", options)

    def act(self, option):
        self.height += option.action - self._random.randrange(2)
        return Effect({"height": self.height}, {"check": 7}, {"rungs.jsonl": {"by": option.action}})

    def status(self):
        return f"height {self.height}"

    def progress(self):
        return {"height": self.height}

    def saves(self):
        return {"last": str(self.height).encode()}

    def close(self):
        pass


def read_json(file):
    return json.loads(file.read_text(encoding="utf-8"))


def read_lines(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]
