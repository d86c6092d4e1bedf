"""From run folders to a model's folder."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tallgrass._cli.console import progress
from tallgrass._open import ScorerForSeed, open_scorer
from tallgrass._stored import StoredRun, find_runs
from tallgrass_server.distil.card import card
from tallgrass_server.distil.corpus import Corpus, gather, remarks
from tallgrass_server.distil.examples import Answers, answers_of, logged_answers
from tallgrass_server.distil.vocabulary import write_tokenizer
from tallgrass_server.distil.workshop import Plan, Workshop, open_workshop


def distil(folders: Sequence[Path], out: Path, plan: Plan) -> dict[str, Any]:
    """Gives the figures of its card."""
    # By seed, so that neither the folders' names nor their order changes the model.
    runs = sorted(find_runs(folders), key=_order)
    for remark in remarks(runs):
        progress.print(remark, style="yellow")
    with open_workshop(out, plan, runs) as workshop:
        progress.print(f"Reading {len(runs):,} runs")
        with _answers(workshop, runs) as answers:
            corpus = gather(runs, answers, plan.seed)
        progress.print(
            f"{len(corpus.training):,} questions to train on and {len(corpus.held_out):,} held "
            f"out; {corpus.repeats:,} repeats are dropped"
        )
        figures = {
            "games": sorted({run.details["game"] for run in runs}),
            "teachers": _teachers(runs, plan),
            "questions": len(corpus.training),
            "steps": plan.steps,
            "seed": plan.seed,
            **_make_model(corpus, workshop, out),
        }
        (out / "README.md").write_text(card(figures), encoding="utf-8")
    return figures


def _make_model(corpus: Corpus, workshop: Workshop, out: Path) -> dict[str, Any]:
    # These take seconds to import, which a user with wrong input should not wait for.
    import torch

    from tallgrass_server.distil.exam import examine
    from tallgrass_server.distil.prompts import Prompts
    from tallgrass_server.distil.student import Student
    from tallgrass_server.distil.training import train

    write_tokenizer(corpus.training, out)
    prompts = Prompts(out)
    torch.manual_seed(workshop.plan.seed)
    student = Student(prompts.tokenizer.get_vocab())
    train(student, corpus, prompts, workshop)
    figures = examine(student, corpus.held_out, prompts)
    student.save(out, figures["temperature"])
    return {"parameters": student.llama.num_parameters(), **figures}


@contextmanager
def _answers(
    workshop: Workshop, runs: Sequence[StoredRun]
) -> Iterator[Callable[[StoredRun], Iterable[Answers]]]:
    """A teacher's may be paid for, so each run's are kept for a resume."""
    if not (teacher := workshop.plan.teacher):
        yield logged_answers
        return
    numbers = {run.path: number for number, run in enumerate(runs)}

    @cache
    def opened() -> ScorerForSeed:
        return stack.enter_context(open_scorer(teacher))

    def taught(run: StoredRun) -> list[Answers]:
        if not (kept := workshop.read(name := f"{numbers[run.path]}.answers")):
            kept = json.dumps(list(answers_of(opened()(run.details["seed"]), run))).encode()
            workshop.write(name, kept)
        return list(json.loads(kept))

    with ExitStack() as stack:
        yield taught


def _order(run: StoredRun) -> tuple[str, int, str]:
    with run.checked():
        return str(run.details["game"]), int(run.details["seed"]), str(run.details["run_id"])


def _teachers(runs: Sequence[StoredRun], plan: Plan) -> list[str]:
    """By name. An address stays out of a card that may be published."""
    if plan.teacher:
        return ["a hosted model" if ":" in plan.teacher else plan.teacher]
    found = set()
    for run in runs:
        with run.checked():
            found |= {str(line["model"]) for line in run.decisions() if line.get("model")}
    return sorted(found) or ["an unnamed model"]
