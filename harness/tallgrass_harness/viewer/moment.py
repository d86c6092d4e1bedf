"""All that is shown of one decision, by the page and by the video."""

from dataclasses import dataclass
from typing import Any

from tallgrass._cost.money import dollars, list_usd
from tallgrass_harness.viewer import reading
from tallgrass_harness.viewer.answers import Question, questions
from tallgrass_harness.viewer.reel import Reel, Row
from tallgrass_harness.voting import ACTION, ballots, elect


@dataclass(frozen=True)
class Moment:
    n: int
    kind: str
    model: str
    place: str
    state: dict[str, Any]
    questions: list[Question]
    taken: str
    # Why that is not the scorer's first choice, if it is not.
    override: str
    # What the action did.
    told: list[str]
    badges: int | None
    party: list[reading.Mon]
    sides: list[reading.Side]
    totals: dict[str, str]


def moment(reel: Reel, n: int) -> Moment:
    row, line = reel.row(n), reel.line(n)
    with reel.run.checked():
        state, result = line["request"]["state"], line["result"]
        failure = result.get("failure")
        told = [result.get("text"), *result.get("events", []), failure and f"Failed: {failure}"]
        return Moment(
            n,
            line["kind"],
            line.get("model", ""),
            row.place,
            state,
            questions(line),
            row.taken,
            _override(line),
            [text for text in told if text],
            row.badges if reel.is_gold else None,
            reading.party(state),
            [] if reel.is_gold else reading.sides(state),
            _totals(reel, row, line["latency_ms"]),
        )


def _override(line: dict[str, Any]) -> str:
    if not (cast := [ballot["probabilities"] for ballot in ballots(line["answers"])]):
        return f"No answer came in time, so the rule “{line['rule']}” took the first option."
    first, said = elect(cast)[0], []
    if slip := line.get("noise", {}).get(ACTION):
        said.append(f"Noise put “{slip}” in place of “{first}”.")
    if line["rule"]:
        said.append(f"The rule “{line['rule']}” set “{slip or first}” aside.")
    return " ".join(said)


def _totals(reel: Reel, row: Row, latency_ms: float) -> dict[str, str]:
    totals = {
        "Tokens so far": f"{row.billed_tokens:,}",
        "Latency": milliseconds(latency_ms),
        "Mean latency": milliseconds(row.latency_ms / row.n),
    }
    if row.cost_usd is not None:
        return totals | {"Cost so far": dollars(row.cost_usd)}
    if row.billed_tokens:
        return totals | {"At list price": dollars(list_usd(row.billed_tokens))}
    is_local = not any(setup.get("models") for setup in reel.run.setups)
    return totals | {"Cost so far": "no model" if is_local else "not given"}


def milliseconds(ms: float) -> str:
    return f"{ms:,.{1 if ms < 10 else 0}f} ms"
