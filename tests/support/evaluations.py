"""System One servers whose answers are known, and files of questions for them."""

import json
from contextlib import contextmanager

from tests.support.processes import ENVIRONMENT, invoke
from tests.support.system_one import other_server


def names_of(question):
    if question["type"] == "choice":
        return list(question["criteria"])
    return [str(n) for n in range(len(question.get("criteria") or "ft"))]


def peaked(names, top, probability=0.9):
    return [probability if n == top else (1 - probability) / (len(names) - 1) for n in names]


def first(state, names):
    return peaked(names, names[0])


def knowing(state, names):
    """Blind to order: it gives the answer that the state holds."""
    return peaked(names, state["right"], state.get("sure", 0.9))


def even(state, names):
    return [1 / len(names)] * len(names)


def answer(question, probabilities):
    if question["type"] == "noul":
        return {"type": "noul", "noul": probabilities[1]}
    named = dict(zip(names_of(question), probabilities, strict=True))
    return {"type": question["type"], "probabilities": named}


class Mock:
    """`models` gives a function from a state and its options to probabilities, by model name."""

    def __init__(self, models, cost, fault):
        self.models, self.cost, self.fault = models, cost, fault
        self.asked, self.keys, self.address = [], set(), ""

    def respond(self, path, headers, body):
        self.keys.add(headers.get("Authorization"))
        if failure := self.fault(body):
            return failure, {"error": {"message": "it broke"}}
        if body is None:
            return 200, {"models": [{"name": name} for name in self.models]}
        self.asked.append(body)
        model = body["model"] if body.get("model") in self.models else next(iter(self.models))
        answers = {
            name: answer(question, self.models[model](body["state"], names_of(question)))
            for name, question in body["questions"].items()
        }
        usage, cost = {"input_tokens": 10 * len(answers)}, self.cost(model, body)
        return 200, {"model": model, "answers": answers, "usage": usage, "cost": cost}


@contextmanager
def mock(cost=lambda model, body: None, fault=lambda body: None, **models):
    made = Mock(models, cost, fault)
    with other_server(made.respond) as made.address:
        yield made


def choice(number, size=4, **state):
    """A line whose right option is in its state, and stands at each place in turn."""
    names = [f"option {n}" for n in range(size)]
    right = names[number % size]
    return {
        "state": {"n": number, "right": right, **state},
        "questions": {"q": {"type": "choice", "criteria": dict.fromkeys(names)}},
        "expected": {"q": right},
    }


def write(folder, lines):
    file = folder / "questions.jsonl"
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return file


def run(folder, *arguments, **variables):
    """The command, with its cache in the folder."""
    env = ENVIRONMENT | {"XDG_CACHE_HOME": str(folder / "cache")} | variables
    return invoke("eval", *arguments, env=env)


def evaluate(folder, lines, scorer, *flags, status=0, **variables):
    result = run(folder, write(folder, lines), "--scorer", scorer, "--json", *flags, **variables)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)
