"""From run folders to a model's folder."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from tallgrass import InputError
from tallgrass._cli.console import progress
from tallgrass._open import ScorerForSeed, open_scorer
from tallgrass._stored import StoredRun, find_runs
from tallgrass_server.distil.card import card
from tallgrass_server.distil.corpus import Corpus, gather, remarks
from tallgrass_server.distil.examples import Answers, answers_of, logged_answers
from tallgrass_server.distil.skim import skimmer
from tallgrass_server.distil.vocabulary import copy_tokenizer, is_students, write_tokenizer
from tallgrass_server.distil.workshop import Plan, Workshop, open_workshop
from tallgrass_server.models.locate import Source, locate


def distil(folders: Sequence[Path], out: Path, plan: Plan) -> dict[str, Any]:
    """Gives the figures of its card."""
    # By seed, so that neither the folders' names nor their order changes the model.
    runs = sorted(find_runs(folders), key=_order)
    start = _starting_point(plan)
    for remark in remarks(runs):
        progress.print(remark, style="yellow")
    with open_workshop(out, plan, runs) as workshop:
        progress.print(f"Reading {len(runs):,} runs")
        skim = skimmer(reads_all=plan.reads_all)
        if start:
            skim = Tokenizer.from_file(str(start / "tokenizer.json")).normalizer
        with _answers(workshop, runs) as answers:
            corpus = gather(runs, answers, plan.seed, skim.normalize_str)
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
            "from": start and start.name,
            **_make_model(corpus, workshop, out, start),
        }
        (out / "README.md").write_text(card(figures), encoding="utf-8")
    return figures


def _starting_point(plan: Plan) -> Path | None:
    if plan.start is None:
        return None
    if plan.reads_all:
        raise InputError("--from keeps that model's tokenizer, so it cannot go with --read-all")
    source = Source.parse(plan.start)
    if not (source.folder and is_students(source.folder)):
        raise InputError(f"--from takes a model that `tallgrass distil` made, not {plan.start}")
    return locate(source).folder


def _make_model(
    corpus: Corpus, workshop: Workshop, out: Path, start: Path | None
) -> dict[str, Any]:
    # These take seconds to import, which a user with wrong input should not wait for.
    import torch

    from tallgrass_server.distil.exam import examine
    from tallgrass_server.distil.prompts import Prompts
    from tallgrass_server.distil.student import Student
    from tallgrass_server.distil.training import train

    if start:
        copy_tokenizer(start, out)
    else:
        write_tokenizer(corpus.training, out, reads_all=workshop.plan.reads_all)
    prompts = Prompts(out)
    torch.manual_seed(workshop.plan.seed)
    student = Student.load(start) if start else Student.new(prompts.tokenizer.get_vocab())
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
