"""The figures of Showdown's battles."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean, median

from tallgrass._stored import StoredRun
from tallgrass_harness.report import paper
from tallgrass_harness.report.blocks import Figures
from tallgrass_harness.report.intervals import paired, wilson
from tallgrass_harness.report.pooling import Totals, player_of, pooled, versions_of
from tallgrass_harness.showdown.switches import Switches
from tallgrass_harness.tally import Tally

_ENDED = ("won", "lost", "tied")


@dataclass(frozen=True)
class _Group:
    """Runs that are pooled."""

    player: str
    versions: tuple[tuple[str, str], ...]
    opponent: str
    format: str
    switches: Switches


@dataclass(frozen=True)
class _Result:
    """What a report needs of one run."""

    totals: Totals
    # Empty unless it ended.
    numbers: Mapping[str, int]
    faults: int
    # Its median.
    latency_ms: float | None


def battle_groups(runs: Sequence[StoredRun]) -> list[Figures]:
    groups: dict[_Group, list[_Result]] = defaultdict(list)
    for run in runs:
        with run.checked():
            groups[_group_of(run)].append(_result_of(run))
    return [
        _battles(group, groups[group]) | {"against_all": _against_all(group, groups)}
        for group in sorted(groups, key=_order)
    ]


def _group_of(run: StoredRun) -> _Group:
    details, versions = run.details, tuple(versions_of(run.setups).items())
    opponent = f"people on {details['server']}" if "server" in details else details["opponent"]
    on = details["switches"]
    switches = Switches(
        bool(on["feedback"]), bool(on["knowledge"]), int(on["votes"]), bool(on["facts"])
    )
    return _Group(player_of(run.setups), versions, str(opponent), str(details["format"]), switches)


def _order(group: _Group) -> tuple[object, ...]:
    on = asdict(group.switches)
    off = [value is False or (name == "votes" and value == 1) for name, value in on.items()]
    return group.player, group.opponent, group.format, group.versions, -sum(off), off


def _result_of(run: StoredRun) -> _Result:
    # With no summary it was killed, or is still being played. Its tokens were paid for.
    summary = run.summary or Tally.of(run).to_json()
    needed = ("score", "turns", "switch_turns", "back_to_back_switches")
    numbers = {name: int(summary[name]) for name in needed if run.outcome in _ENDED}
    faults, latency = summary.get("faults", []), (summary.get("latency_ms") or {}).get("p50")
    return _Result(Totals.of(run, summary), numbers, len(faults), latency and float(latency))


def _battles(group: _Group, results: Sequence[_Result]) -> Figures:
    """A battle that did not end counts against the win rate, and in no other mean."""
    wins = sum(result.totals.outcome == "won" for result in results)
    ended = [result.numbers for result in results if result.numbers]
    latencies = [result.latency_ms for result in results if result.latency_ms is not None]

    def ratio(part: str, whole: str) -> float | None:
        total = sum(numbers[whole] for numbers in ended)
        return sum(numbers[part] for numbers in ended) / total if total else None

    published = None
    if (group.format, group.opponent) == (paper.FORMAT, paper.OPPONENT):
        is_random = group.player == "random (no model)"
        published = paper.RANDOM if is_random else paper.GPT_4.get(group.switches)
    return {
        **pooled(group.player, dict(group.versions), [result.totals for result in results]),
        **({"repeated_seeds": 0} if group.opponent.startswith("people") else {}),
        "opponent": group.opponent,
        "format": group.format,
        "switches": asdict(group.switches),
        "wins": wins,
        "win_rate": wins / len(results),
        "win_interval": wilson(wins, len(results)),
        "score": fmean(numbers["score"] for numbers in ended) if ended else None,
        "turns": fmean(numbers["turns"] for numbers in ended) if ended else None,
        "switch_rate": ratio("switch_turns", "turns"),
        "back_to_back_rate": ratio("back_to_back_switches", "switch_turns"),
        "latency_ms": median(latencies) if latencies else None,
        "games_with_faults": sum(result.faults > 0 for result in results),
        "paper": published and asdict(published),
    }


def _against_all(group: _Group, groups: Mapping[_Group, Sequence[_Result]]) -> Figures | None:
    """The difference in wins from the same player with every switch on, seed by seed."""
    switches = group.switches
    for other, results in groups.items():
        on = other.switches
        if not (on.feedback and on.knowledge and on.facts and on.votes > 1):
            continue
        same_vote = switches.votes in (1, on.votes)
        if other != group and replace(other, switches=switches) == group and same_vote:
            ours, theirs = _wins_by_seed(groups[group]), _wins_by_seed(results)
            if pairs := [(ours[seed], theirs[seed]) for seed in ours if seed in theirs]:
                difference, *interval = paired(pairs)
                return {"pairs": len(pairs), "difference": difference, "interval": interval}
    return None


def _wins_by_seed(results: Sequence[_Result]) -> dict[int, bool]:
    played = (r.totals for r in results if r.totals.outcome not in ("limit", "interrupted"))
    return {totals.seed: totals.outcome == "won" for totals in played}
