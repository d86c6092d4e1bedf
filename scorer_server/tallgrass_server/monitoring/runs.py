"""The metrics that carry a run's labels."""

from collections.abc import Iterator, Mapping

from prometheus_client import Metric

from tallgrass.protocol.progress import ProgressReport
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.meter import Account, Charge
from tallgrass_server.monitoring.places import LOAD_TESTS, OTHER, Places
from tallgrass_server.monitoring.series import Labels, RunSeries

# Each family's type and meaning.
_USAGE = {
    "billed_tokens": ("counter", "A run's billed tokens."),
    "computed_tokens": ("counter", "A run's prompt tokens that no cache supplied."),
    "gpu_seconds": ("counter", "A run's share of the busy time."),
    "cost_usd": ("counter", "That share, priced."),
    "request_duration_seconds": ("summary", "A run's answered requests' time in the gateway."),
}
_GAMES = {
    "decisions": ("counter", "A game's decisions, as its client reports them."),
    "badges": ("counter", "A game's badges, as its client reports them."),
    "playing": ("gauge", "1 until a game's client reports its end."),
    "last_report_timestamp_seconds": ("gauge", "When a game's client last reported."),
}
_OUTCOMES = {"outcomes": ("counter", "Games that have ended, as their clients report them.")}
_SUFFIXES = {"counter": ("_total",), "summary": ("_count", "_sum"), "gauge": ("",)}


class RunMetrics:
    """Each run's usage, cost and progress."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts, self._places = accounts, Places(accounts.clock)
        self._tables = self._usage, self._games, self._outcomes = [
            RunSeries(accounts.clock) for _ in range(3)
        ]
        accounts.on_charge = self._charged

    def answered(self, account: Account, billed: int, computed: int, seconds: float) -> None:
        self._use(account, 1, seconds, billed, computed)

    def progressed(self, key: str, report: ProgressReport) -> None:
        labels = self._places.labels_for(Labels(key, report.run_id, report.batch_id))
        amounts = {"decisions_total": report.new_decisions}
        if report.new_badges is not None:
            amounts["badges_total"] = report.new_badges
        now = self._accounts.clock()
        levels = {"playing": not report.outcome, "last_report_timestamp_seconds": now}
        self._games.add(labels, amounts, None if labels.run in (OTHER, LOAD_TESTS) else levels)
        if report.outcome:
            self._outcomes.add(labels._replace(kind=report.outcome), {"outcomes_total": 1})

    def newest(self) -> tuple[float, float]:
        """When a series was last born, and when one last changed."""
        born, changed = zip(*(table.newest for table in self._tables), strict=True)
        return max(born), max(changed)

    def collect(self, only_key: str, new_after: float) -> Iterator[Metric]:
        yield from _families(_USAGE, "model", self._usage.read(only_key, new_after))
        yield from _families(_GAMES, None, self._games.read(only_key, new_after))
        yield from _families(_OUTCOMES, "outcome", self._outcomes.read(only_key, new_after))

    def _charged(self, charge: Charge) -> None:
        self._use(charge.account, gpu_seconds=charge.seconds)

    def _use(
        self,
        account: Account,
        requests: int = 0,
        latency: float = 0,
        billed: int = 0,
        computed: int = 0,
        gpu_seconds: float = 0,
    ) -> None:
        """Add to a run's usage, always with every amount, so that its series start together."""
        amounts = {
            "request_duration_seconds_count": requests,
            "request_duration_seconds_sum": latency,
            "billed_tokens_total": billed,
            "computed_tokens_total": computed,
            "gpu_seconds_total": gpu_seconds,
        }
        if (usd := self._accounts.usd(gpu_seconds)) is not None:
            amounts["cost_usd_total"] = usd
        labels = self._places.labels_for(Labels(account.key, account.run, account.batch), requests)
        self._usage.add(labels._replace(kind=account.model), amounts)


def _families(
    described: Mapping[str, tuple[str, str]],
    last_label: str | None,
    runs: Mapping[Labels, Mapping[str, float]],
) -> Iterator[Metric]:
    names = ["key", "run", "batch", *([last_label] if last_label else [])]
    for name, (kind, meaning) in described.items():
        family = Metric(f"tallgrass_run_{name}", meaning, kind)
        for labels, values in runs.items():
            for sample in (name + suffix for suffix in _SUFFIXES[kind]):
                if sample in values:
                    named = dict(zip(names, labels, strict=False))
                    family.add_sample(f"tallgrass_run_{sample}", named, values[sample])
        yield family
