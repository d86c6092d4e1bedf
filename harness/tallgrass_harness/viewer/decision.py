"""All that is shown of one decision, by the page and by the video."""

from collections import defaultdict
from dataclasses import dataclass

from tallgrass.cost.money import dollars, list_usd
from tallgrass.runs.records import ACTION, Details, Line, Summary
from tallgrass_harness.plugins.panel import Scene
from tallgrass_harness.policy import elect
from tallgrass_harness.viewer.facts import Fact, outline
from tallgrass_harness.viewer.log_index import IndexedRow, LogIndex
from tallgrass_harness.viewer.questions import Question, questions

_AFTER_THE_LAST = "Shown as the last decision left it."


@dataclass(frozen=True)
class DecisionView:
    """One decision, ready to be drawn."""

    n: int
    # The address of the server that answered, if the user named one.
    answered_by: str
    place: str
    facts: Fact
    # As the decision was asked; but for a run's last, as that left the game.
    scene: Scene
    # Only for a run's last decision: says so, with the numbers of a game that draws none.
    ending: str
    # Whether the game has nothing of its own to draw, so that its facts take that place.
    is_plain: bool
    # The decision's own comes first.
    questions: list[Question]
    taken: str
    # Why that is not the scorer's first choice, if it is not.
    override: str
    events: list[Fact]
    totals: dict[str, str]


def decision_view(index: LogIndex, n: int) -> DecisionView:
    row, line = index.row(n), index.line(n)
    scene, ending = index.panel.scene(line, index.lines_before(n)), ""
    is_plain = not (scene.sides or index.panel.screen)
    if summary := index.summary_at(n):
        scene = index.panel.final_scene(scene, line, summary)
        numbers = own_numbers(summary)
        ending = numbers and f"At the end: {numbers}" if is_plain else _AFTER_THE_LAST
    return DecisionView(
        n=n,
        answered_by=line.answered_by,
        place=row.entry.place,
        facts=outline(line.request.state),
        scene=scene,
        ending=ending,
        is_plain=is_plain,
        questions=list(questions(line)),
        taken=line.taken,
        override=_override(line),
        events=list(map(outline, row.entry.events)),
        totals=_totals(index.run.details, row, line.latency_ms),
    )


def milliseconds(ms: float) -> str:
    return f"{ms:,.{1 if ms < 10 else 0}f} ms"


def own_numbers(summary: Summary) -> str:
    """A game's own figures at its end, such as its score."""
    return ", ".join(f"{name} {value:,.10g}" for name, value in summary.numbers.items())


def _override(line: Line) -> str:
    if not (shares := line.ballots) or not all(shares):
        return f"No answer came in time, so the rule “{line.rule}” took the first option."
    first, sentences = elect([defaultdict(float, one) for one in shares])[0], []
    if noise := line.noise.get(ACTION):
        sentences.append(f"Noise put “{noise}” in place of “{first}”.")
    if line.rule:
        sentences.append(f"The rule “{line.rule}” set “{noise or first}” aside.")
    return " ".join(sentences)


def _totals(details: Details, row: IndexedRow, latency_ms: float) -> dict[str, str]:
    sums = row.totals
    shown = {
        "Tokens so far": f"{sums.billed_tokens:,}",
        "Latency": milliseconds(latency_ms),
        "Mean latency": milliseconds(sums.latency_ms / row.n),
    }
    if sums.cost_usd is not None:
        return shown | {"Cost so far": dollars(sums.cost_usd)}
    if sums.billed_tokens:
        return shown | {"At list price": dollars(list_usd(sums.billed_tokens))}
    is_local = not any(setup.models for setup in details.setups)
    return shown | {"Cost so far": "no model" if is_local else "not given"}
