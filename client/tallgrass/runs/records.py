"""The records of a run folder, as types. Each is checked once, when it is read."""

from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from typing import Any, Self, TypeVar

import msgspec
from msgspec import Struct

from tallgrass.protocol.errors import InputError
from tallgrass.protocol.reply import Cost, Usage

FORMAT_VERSION = 1
# The id of the question whose answer is carried out, or of its first ballot.
ACTION = "action"
# Begins the reason of a run that was cut off by the cap on its whole batch.
BATCH_BUDGET = "the batch's budget"

_T = TypeVar("_T")


class BadRun(InputError):
    """One run folder cannot be used. It says nothing of the others."""


def ballot_ids() -> Iterator[str]:
    """The ids of a decision's ballots: its question, asked with the options in several orders."""
    yield ACTION
    yield from (f"{ACTION} {number}" for number in count(2))


def ballots(answers: Mapping[str, _T]) -> list[_T]:
    """Of a request's answers, those to the decision's own question."""
    return [answers[name] for name in takewhile(answers.__contains__, ballot_ids())]


def convert(value: object, kind: type[_T], source: str) -> _T:
    """Parsed JSON as a dataclass or a Struct. An error names the `source` and the field."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise BadRun(f"{source} is damaged: {error}") from None


class Record(Struct, frozen=True, kw_only=True):
    """A JSON object of a run folder. Its attributes are the fields that every game has."""

    # The whole object, with the game's own fields and any that a later release added.
    json: dict[str, Any]
    # The file and line that it is from, for errors.
    source: str

    @classmethod
    def parse(cls, json: dict[str, Any], source: str) -> Self:
        return convert(json | {"json": json, "source": source}, cls, source)

    def read_as(self, kind: type[_T]) -> _T:
        """The game's own fields, as a dataclass or a Struct that the game defines."""
        return convert(self.json, kind, self.source)


class Settings(Struct, frozen=True):
    """The models and limits under which a game is played."""

    # Empty for the scorer's default.
    model: str = ""
    # For decisions of the kind "battle".
    battle_model: str = ""
    max_decisions: int | None = None
    budget_usd: float | None = None
    batch_id: str = ""
    # The share of answers that are replaced at random.
    noise: float = 0.0
    # The share of situations in which the answer is replaced, always by the same wrong option.
    fixed_noise: float = 0.0

    def model_for(self, kind: str) -> str:
        return (kind == "battle" and self.battle_model) or self.model


class HostedModel(Struct, frozen=True):
    """A model that the run's scorer hosted."""

    name: str
    revision: str
    # Empty on another maker's server.
    engine: str = ""


class Setup(Struct, frozen=True):
    """Who played a stretch of a run: from its start, or from where it was resumed."""

    scorer: str
    settings: Settings
    # The default first. A local player has none.
    models: list[HostedModel]
    versions: dict[str, str]
    # How many decisions came before.
    after: int = 0


class Origin(Struct, frozen=True):
    """The run that a branch copies, and how many of its decisions."""

    run_id: str
    after: int


class ExperimentPart(Struct, frozen=True):
    """A run's part in an experiment."""

    id: str
    variant: str
    scorer: str
    settings: Settings
    # By measure, the run's totals where the experiment begins.
    before: dict[str, int | float | None]


class PlanPart(Struct, frozen=True):
    """Which game of which batch's plan a run is."""

    id: str
    game: int


class Details(Record, frozen=True, kw_only=True):
    """run.json: what was played, and by whom."""

    run_id: str
    game: str
    seed: int
    scorer: str
    settings: Settings
    models: list[HostedModel]
    versions: dict[str, str]
    resumes: list[Setup] = []
    branched_from: Origin | None = None
    experiment: ExperimentPart | None = None
    batch_plan: PlanPart | None = None

    @property
    def batch(self) -> str:
        """The id under which it shares a budget: its experiment's, or else its batch's."""
        return self.experiment.id if self.experiment else self.setups[-1].settings.batch_id

    @property
    def setups(self) -> list[Setup]:
        """The one with which the run began, and then one for each time that it was resumed."""
        return [Setup(self.scorer, self.settings, self.models, self.versions), *self.resumes]

    def setup_at(self, decision: int) -> Setup:
        """The one under which this decision was made."""
        return [setup for setup in self.setups if setup.after < decision][-1]


class LoggedRequest(Struct, frozen=True):
    """A request as System One JSON."""

    state: Any
    questions: dict[str, dict[str, Any]]
    model: str = ""


class LoggedAnswer(Struct, frozen=True):
    """The answer to one of a decision's questions, which are all choices."""

    choice: str
    probabilities: dict[str, float]
    # Only if a cascade passed the question to another model than the reply's.
    model: str = ""


class Line(Record, frozen=True, kw_only=True):
    """A line of decisions.jsonl: one decision, its answers, and what came of it."""

    # From 1.
    n: int
    kind: str
    request: LoggedRequest
    model: str
    answers: dict[str, LoggedAnswer]
    taken: str
    # The rule that set the scorer's first choice aside.
    rule: str | None
    usage: Usage
    latency_ms: float
    # In the game's own fields.
    result: dict[str, Any]
    cost: Cost | None = None
    # The address of the server that answered, if the user named one.
    answered_by: str = ""
    buttons: dict[str, str] = {}
    votes: dict[str, int] = {}
    # By question, the label that --noise or --fixed-noise put in place of the answer.
    noise: dict[str, str] = {}

    @property
    def request_json(self) -> dict[str, Any]:
        """The request as it was logged, which `Request.from_json` reads."""
        return dict(self.json["request"])

    @property
    def has_checks(self) -> bool:
        """Whether the game added fields of its own, such as a hash, to check a replay by."""
        return bool(self.json.keys() - set(self.__struct_fields__))

    @property
    def choices(self) -> dict[str, str]:
        """By question, the answer that the game got."""
        return {name: self.noise.get(name, one.choice) for name, one in self.answers.items()}

    @property
    def ballots(self) -> list[dict[str, float]]:
        """The options' probabilities, for each order in which they were asked."""
        return [answer.probabilities for answer in ballots(self.answers)]


class Summary(Record, frozen=True, kw_only=True):
    """summary.json: how a run ended, and its totals."""

    outcome: str
    reason: str | None
    status: str
    decisions: int
    decisions_by_kind: dict[str, int]
    decisions_by_rule: dict[str, int]
    billed_tokens: int
    prompt_tokens: int
    computed_tokens: int
    # By percentile, such as "p50".
    latency_ms: dict[str, float | None]
    gpu_seconds: float | None
    cost_usd: float | None
    wall_seconds: float
    # Older releases did not count these.
    rule_decisions_by_kind: dict[str, int] | None = None
    crashed: bool = False
    badges: int | None = None

    @property
    def numbers(self) -> dict[str, int | float]:
        """The game's own fields that are numbers, such as its score."""
        harness = {*self.__struct_fields__, "format_version", "seed", "rule_decisions", "resumes"}
        own = self.json.keys() - (harness - {"badges"})
        return {k: v for k, v in self.json.items() if k in own and type(v) in (int, float)}
