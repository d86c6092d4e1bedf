"""A load test's result, as types. Their fields are the keys that `--json` prints."""

from enum import StrEnum

from msgspec import UNSET, Struct, UnsetType

from tallgrass.loadtest.driver import Load
from tallgrass.loadtest.workloads import WorkloadInfo

FORMAT_VERSION = 1

# The two ends of a 95% confidence interval.
Bounds = tuple[float, float]


class Role(StrEnum):
    """What a step of a sweep is for."""

    ESTIMATE = "estimate"
    SEARCH = "search"
    CONFIRMATION = "confirmation"


class Times(Struct, frozen=True):
    """The spread of some times, in milliseconds. All are None if there were none."""

    p50: float | None
    p90: float | None
    p99: float | None
    mean: float | None
    max: float | None


class Generator(Struct, frozen=True):
    """How well the load generator itself kept up."""

    late_ms: Times
    # The share of a core that it used.
    cpu: float


class Interval(Struct, frozen=True):
    """The figures of one stretch of a step."""

    # Its end, in seconds after the warm-up.
    t: float
    decisions_per_s: float
    goodput_per_s: float
    errors_per_s: float
    p50: float | None
    p90: float | None
    p99: float | None


class Cost(Struct, frozen=True):
    """The cost of a GPU that is kept at the measured rate."""

    gpu_hour_price: float
    usd_per_game: float | None
    usd_per_million_tokens: float | None
    # By the figure's key.
    intervals: dict[str, Bounds] = {}


class Step(Struct, frozen=True):
    """The figures of one load. A sweep has several steps, and any other test one for each level."""

    load: Load
    seconds: float
    requests: int
    answered: int
    # By status code.
    errors: dict[str, int]
    error_rate: float | None
    offered_per_s: float
    decisions_per_s: float
    # Answers within the target.
    goodput_per_s: float
    billed_tokens_per_s: float
    computed_tokens_per_s: float | None
    cache_hit_rate: float | None
    latency_ms: Times
    queue_ms: Times
    compute_ms: Times
    refusal_ms: Times
    generator: Generator
    # By percentile, such as "p95".
    latency_curve_ms: dict[str, float | None]
    timeline: list[Interval]
    # How many of the answers each address gave.
    answered_by: dict[str, int] = {}
    # The first message of each status code.
    messages: dict[str, str] = {}
    # By the figure's key, such as "latency_ms.p99". One with too few requests has none.
    intervals: dict[str, Bounds] = {}
    # Whether Ctrl-C cut it short, and how many requests were in flight then.
    stopped: bool = False
    unfinished: int = 0
    # Only for one of several levels.
    cost: Cost | UnsetType = UNSET
    # Only in a sweep: what it was for, whether it met the target, and if not, why.
    role: Role | UnsetType = UNSET
    passed: bool | UnsetType = UNSET
    missed: str | UnsetType = UNSET


class Capacity(Struct, frozen=True):
    """What a sweep confirmed that the scorer can carry. None if it confirmed nothing."""

    rate: float | None
    games: int | None
    think: float


class LoadTestResult(Struct, frozen=True):
    """One whole load test."""

    format_version: int
    tallgrass: str
    started: str
    stopped: bool
    scorer: str
    model: str
    workload: WorkloadInfo
    target_ms: float | None
    # Its one step; the level with the most goodput; or the step of a sweep's capacity, if any.
    result: Step | None
    # Only in a sweep.
    capacity: Capacity | None
    cost: Cost | None
    steps: list[Step]
    warnings: list[str]

    def __post_init__(self) -> None:
        if not (self.result or self.capacity):
            raise ValueError("it has neither a result nor a capacity")

    @property
    def levels(self) -> list[Step]:
        """The step of each load that the user named. A sweep has none."""
        return [] if self.capacity or not self.result else self.steps or [self.result]
