"""Builds the JSON of run.json, summary.json and the log. `tallgrass.runs.records` reads it back."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import msgspec

from tallgrass import Info, InputError, Reply
from tallgrass.protocol.system_one import answers_to_json
from tallgrass.report.percentiles import percentiles
from tallgrass.runs.records import Details, PlanPart, Settings, Summary
from tallgrass.system.install import version
from tallgrass_harness.game import Decision, Outcome
from tallgrass_harness.policy import Chosen
from tallgrass_harness.runs.totals import Totals

Json = dict[str, Any]

# The harness's fields that not every document has.
_OCCASIONAL = {
    *("format_version", "run_id", "resumes", "branched_from", "experiment", "batch_plan", "crashed")
}


def as_json(value: object) -> Any:
    """A copy, as it is once written and read back: tuples become lists, and so on."""
    try:
        return msgspec.json.decode(msgspec.json.encode(value))
    except (TypeError, ValueError) as error:
        raise InputError(f"the game gave a value that cannot be logged as JSON: {error}") from None


def with_own(fields: Json, own: Mapping[str, Any]) -> Json:
    """The harness's fields, and after them the game's, which may only repeat one of those."""
    copied: Json = as_json(own)
    for name, value in copied.items():
        if name in _OCCASIONAL or fields.get(name, value) != value:
            raise _clash(name)
    return fields | copied


def check_own(details: Json, summary: Json) -> None:
    """Refuse a game's fields for run.json and summary.json that have a name of the harness's."""
    taken = details.keys() & {"started", *Details.__struct_fields__} - {"versions"}
    taken |= summary.keys() & {"game", "seed", "rule_decisions", *Summary.__struct_fields__}
    if clashes := (taken | _OCCASIONAL & {*details, *summary}) - {"badges", "json", "source"}:
        raise _clash(min(clashes))


def _clash(name: str) -> InputError:
    return InputError(f"the game gives a field {name!r}, which is the harness's; rename it")


def setup(scorer: str, settings: Settings, info: Info, own_details: Mapping[str, Any]) -> Json:
    """Who plays from here on, as run.json holds it for the start and for each resume."""
    own_versions = {name: str(value) for name, value in own_details.get("versions", {}).items()}
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": msgspec.to_builtins(settings),
        "scorer": scorer,
        "models": [asdict(model) for model in info.models],
        "versions": {"tallgrass": version(), "scorer": info.version, **own_versions},
    }


def details(
    game: str, seed: int, setup: Json, own_details: Mapping[str, Any], part: PlanPart | None
) -> Json:
    own = {name: value for name, value in own_details.items() if name != "versions"}
    planned = {"batch_plan": msgspec.to_builtins(part)} if part else {}
    return with_own({"game": game, "seed": seed, **setup, **planned}, own)


def resumed(details: Details, setup: Json, after: int) -> Json:
    return details.json | {"resumes": [*details.json.get("resumes", []), setup | {"after": after}]}


def branched(details: Details, after: int) -> Json:
    """The run.json of a copy of a run's first decisions, less its new id."""
    kept = {
        k: v for k, v in details.json.items() if k not in ("run_id", "experiment", "batch_plan")
    }
    earlier = sum(resume.after < after for resume in details.resumes)
    origin = {"run_id": details.run_id, "after": after}
    return kept | {"resumes": kept.get("resumes", [])[:earlier], "branched_from": origin}


def line(
    number: int,
    decision: Decision[Any],
    request: Json,
    reply: Reply,
    noise: Mapping[str, str],
    chosen: Chosen,
    latency_ms: float,
) -> Json:
    """A decision's line, less what comes of carrying it out."""
    return {
        "n": number,
        "kind": decision.kind,
        "request": request,
        **({"buttons": buttons} if (buttons := decision.buttons()) else {}),
        **({"answered_by": reply.scorer} if reply.scorer else {}),
        "model": reply.model,
        "answers": answers_to_json(reply),
        **({"votes": chosen.votes} if sum(chosen.votes.values()) > 1 else {}),
        **({"noise": noise} if noise else {}),
        "taken": chosen.label,
        "rule": chosen.rule,
        "usage": asdict(reply.usage),
        **({"cost": asdict(reply.cost)} if reply.cost else {}),
        "latency_ms": latency_ms,
    }


def summary(
    details: Details,
    outcome: Outcome,
    totals: Totals,
    seconds: float,
    status: str,
    badges: int | None,
) -> Json:
    return {
        "game": details.game,
        "seed": details.seed,
        "outcome": outcome.name,
        "reason": outcome.reason,
        "decisions": totals.decisions,
        "decisions_by_kind": dict(totals.kinds),
        **asdict(totals.usage),
        "latency_ms": percentiles(totals.latencies_ms),
        "rule_decisions": totals.rules.total(),
        "decisions_by_rule": dict(totals.rules),
        "rule_decisions_by_kind": dict(totals.overruled),
        "gpu_seconds": totals.gpu_seconds,
        "cost_usd": totals.cost_usd,
        "wall_seconds": round(seconds, 3),
        "resumes": len(details.resumes),
        "status": status,
        **({} if badges is None else {"badges": badges}),
    }


def encode(document: Json) -> bytes:
    return f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode()
