"""From run folders to a model's folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tallgrass import InputError
from tallgrass.protocol.content import quote
from tallgrass.runs.reader import StoredRun, find_runs
from tallgrass.scorers.embedded import check_suits_sprout
from tallgrass.scorers.lookup import EMBEDDED
from tallgrass.system.console import progress
from tallgrass_server.distil.corpus import Corpus, game_of, gather, remarks
from tallgrass_server.distil.model_card import CARD, card
from tallgrass_server.distil.normalizer import make_normalizer, normalizer_of
from tallgrass_server.distil.parallel import Labels, read_runs
from tallgrass_server.distil.unread import undeclared_losses, unread_rules, wording_of
from tallgrass_server.distil.vocabulary import (
    copy_tokenizer,
    is_distilled,
    vocabulary_in,
    write_tokenizer,
)
from tallgrass_server.distil.work_folder import Plan, WorkFolder, open_work
from tallgrass_server.models.locate import Source, locate

_UNNAMED = "an unnamed model"


def distil(
    folders: Sequence[Path], out: Path, plan: Plan, jobs: int = 1, labels: Labels | None = None
) -> dict[str, Any]:
    """Train a model on these runs, write it to `out`, and return the figures of its card."""
    # By seed, so that neither the folders' names nor their order changes the model.
    runs = sorted(find_runs(folders), key=_order)
    if plan.teacher == EMBEDDED and not plan.model:
        for run in runs:
            check_suits_sprout(run.details.json)
    if strangers := plan.varied.keys() - {run.details.game for run in runs}:
        raise InputError(f"--vary has {quote(min(strangers))}, and no run is of that game")
    start = check_plan(plan)
    for remark in remarks(runs):
        progress.print(remark, style="yellow")
    with open_work(out, plan, runs) as work:
        progress.print(f"Reading {len(runs):,} runs")
        rules = [] if start or plan.reads_all else unread_rules(runs, plan.unread)
        normalizer = normalizer_of(start) if start else make_normalizer(rules)
        wording = wording_of(runs)
        for remark in undeclared_losses(runs, normalizer) if start else ():
            progress.print(remark, style="yellow")
        corpus = gather(read_runs(runs, normalizer, plan, labels or Labels(work.folder), jobs))
        progress.print(
            f"{len(corpus.training):,} questions to train on and {len(corpus.held_out):,} held "
            f"out; {corpus.repeats:,} repeats are dropped"
        )
        if start:
            copy_tokenizer(start, out)
        else:
            write_tokenizer(corpus.training, out, rules, wording)
        figures = {
            "games": sorted({run.details.game for run in runs}),
            "teachers": [plan.teacher_name] if plan.teacher else corpus.models or [_UNNAMED],
            "questions": len(corpus.training),
            "steps": plan.steps,
            "batch": plan.batch,
            "pace": plan.pace,
            "seed": plan.seed,
            "from": start and start.name,
            **_make_model(corpus, work, out, start),
        }
        (out / CARD).write_text(card(figures), encoding="utf-8")
    return figures


def check_plan(plan: Plan) -> Path | None:
    """Refuse settings that cannot work. Give the folder of the model to go on from, if any."""
    if (plan.variations or any(plan.varied.values())) and not plan.teacher:
        raise InputError("--variations needs a --teacher to answer them")
    if plan.model and not plan.teacher:
        raise InputError("--model names the model of a --teacher; to go on from one, use --from")
    if not 0 < plan.pace <= 1:
        raise InputError(f"--pace must be over 0 and at most 1, not {plan.pace}")
    if plan.reads_all and plan.unread:
        raise InputError("--read-all and --unread exclude each other")
    start = _starting_point(plan)
    if plan.device != "cpu":
        _check_device(plan.device)
    return start


def _starting_point(plan: Plan) -> Path | None:
    if plan.start is None:
        return None
    if plan.reads_all or plan.unread or plan.is_large:
        flag = "--read-all" if plan.reads_all else "--unread" if plan.unread else "--large"
        raise InputError(f"--from keeps a model's tokenizer and size, so it cannot go with {flag}")
    source = Source.parse(plan.start)
    if not (source.folder and is_distilled(source.folder)):
        raise InputError(f"--from takes a model that `tallgrass distil` made, not {plan.start}")
    return locate(source).folder


def _check_device(name: str) -> None:
    """Refuse a wrong device before the logs are read, which can take minutes."""
    from tallgrass_server.engines.torch.device import pick_device

    pick_device(name)


def _make_model(corpus: Corpus, work: WorkFolder, out: Path, start: Path | None) -> dict[str, Any]:
    # These take seconds to import, which a user with wrong input should not wait for.
    import torch

    from tallgrass_server.distil.device import repeatably_on
    from tallgrass_server.distil.evaluation import evaluate, sample_of
    from tallgrass_server.distil.prompts import Prompts
    from tallgrass_server.distil.student import Student
    from tallgrass_server.distil.training import train

    plan = work.plan
    torch.manual_seed(plan.seed)
    student = Student.load(start) if start else Student.new(vocabulary_in(out), plan.is_large)
    with repeatably_on(plan.device) as device:
        train(student.to(device), Prompts(out, corpus.training, device), work)
        figures = evaluate(student, Prompts(out, sample_of(corpus.held_out), device))
    student.save(out, figures["temperature"])
    return {"parameters": student.llama.num_parameters(), **figures}


def _order(run: StoredRun) -> tuple[str, int, str]:
    return *game_of(run), run.details.run_id
