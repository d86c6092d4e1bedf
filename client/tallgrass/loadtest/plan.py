"""What a load test is to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallgrass.loadtest.driver import Load
from tallgrass.loadtest.workloads import Workload


@dataclass(frozen=True)
class Plan:
    """What a load test sends, and what it measures against."""

    # One for each level. A sweep has one, which it varies.
    loads: Sequence[Load]
    workload: Workload
    sweep: bool
    target_ms: float | None
    gpu_hour_price: float | None
    timeout: float
    keeps_samples: bool = False
