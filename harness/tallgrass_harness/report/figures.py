"""The figures of a report, as JSON. docs/reports.md defines each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean, median
from typing import Any

from tallgrass._cost.money import list_usd
from tallgrass._stored import StoredRun
from tallgrass_harness.report import paper
from tallgrass_harness.report.intervals import paired, wilson
from tallgrass_harness.showdown.switches import Switches
from tallgrass_harness.tally import Tally

_ENDED = ("won", "lost", "tied")

Figures = dict[str, Any]


@dataclass(frozen=True)
class _Group:
    """Runs that are pooled."""

    game: str
    player: str
    versions: tuple[tuple[str, str], ...]
    opponent: str | None = None
    format: str | None = None
    switches: Switches | None = None


@dataclass(frozen=True)
class _Result:
    """What a report needs of one run."""

    seed: int
    outcome: str
    numbers: Mapping[str, int]
    cost_usd: float | None
    faults: int
    resumed: bool


def make_report(runs: Sequence[StoredRun]) -> dict[str, list[Figures]]:
    groups: dict[_Group, list[_Result]] = defaultdict(list)
    for run in runs:
        with run.checked():
            groups[_group_of(run.details)].append(_result_of(run))
    report: dict[str, list[Figures]] = {"showdown": [], "gold": []}
    for group in sorted(groups, key=_order):
        figures = _common(group, groups[group])
        if group.switches:
            figures |= _battles(group, group.switches, groups[group])
            figures["against_all"] = _against_all(group, group.switches, groups)
        else:
            figures["median_badges"] = median(r.numbers["badges"] for r in groups[group])
        report.setdefault(group.game, []).append(figures)
    return report


def _group_of(details: Mapping[str, Any]) -> _Group:
    setups = [details, *details.get("resumes", [])]
    player = ", then ".join(dict.fromkeys(_player(setup) for setup in setups))
    versions = tuple((str(k), str(v)) for k, v in details["versions"].items())
    group = _Group(str(details["game"]), player, versions)
    if group.game != "showdown":
        return group
    opponent = f"people on {details['server']}" if "server" in details else details["opponent"]
    on = details["switches"]
    switches = Switches(
        bool(on["feedback"]), bool(on["knowledge"]), int(on["votes"]), bool(on["facts"])
    )
    return replace(group, opponent=str(opponent), format=str(details["format"]), switches=switches)


def _player(setup: Mapping[str, Any]) -> str:
    if not setup["models"]:
        return f"{setup['scorer']} (no model)"
    model = setup["settings"]["model"] or setup["models"][0]["name"]
    return " and ".join(dict.fromkeys([model, setup["settings"]["battle_model"] or model]))


def _order(group: _Group) -> tuple[object, ...]:
    on = asdict(group.switches) if group.switches else {}
    off = [value is False or (name == "votes" and value == 1) for name, value in on.items()]
    return group.player, str(group.opponent), str(group.format), group.versions, -sum(off), off


def _result_of(run: StoredRun) -> _Result:
    summary = run.summary
    if summary is None:
        # Killed, or still being played. Its tokens were paid for all the same.
        tally = Tally()
        for line in run.decisions():
            tally.add(line)
        summary = tally.to_json()
    needed = ("score", "turns", "switch_turns", "back_to_back_switches")
    numbers = {name: int(summary[name]) for name in needed if run.outcome in _ENDED}
    numbers |= {
        name: int(summary[name]) for name in ("decisions", "billed_tokens", "computed_tokens")
    }
    numbers["badges"] = int(summary.get("badges", 0))
    cost = summary.get("cost_usd")
    return _Result(
        int(run.details["seed"]),
        run.outcome,
        numbers,
        None if cost is None else float(cost),
        len(summary.get("faults", [])),
        "resumes" in run.details,
    )


def _common(group: _Group, results: Sequence[_Result]) -> Figures:
    totals = {
        name: sum(result.numbers[name] for result in results)
        for name in ("decisions", "billed_tokens", "computed_tokens")
    }
    costs = [result.cost_usd for result in results if result.cost_usd is not None]
    return {
        "player": group.player,
        "versions": dict(group.versions),
        "games": len(results),
        "outcomes": dict(Counter(result.outcome for result in results).most_common()),
        "resumed": sum(result.resumed for result in results),
        "repeated_seeds": 0
        if str(group.opponent).startswith("people")
        else len(results) - len({result.seed for result in results}),
        **totals,
        "cost_usd": sum(costs) if len(costs) == len(results) else None,
        "list_usd": list_usd(totals["billed_tokens"]),
    }


def _battles(group: _Group, switches: Switches, results: Sequence[_Result]) -> Figures:
    """A battle that did not end counts against the win rate, and in no other mean."""
    wins = sum(result.outcome == "won" for result in results)
    ended = [result.numbers for result in results if result.outcome in _ENDED]

    def ratio(part: str, whole: str) -> float | None:
        total = sum(numbers[whole] for numbers in ended)
        return sum(numbers[part] for numbers in ended) / total if total else None

    published = None
    if (group.format, group.opponent) == (paper.FORMAT, paper.OPPONENT):
        is_random = group.player == "random (no model)"
        published = paper.RANDOM if is_random else paper.GPT_4.get(switches)
    return {
        "opponent": group.opponent,
        "format": group.format,
        "switches": asdict(switches),
        "wins": wins,
        "win_rate": wins / len(results),
        "win_interval": wilson(wins, len(results)),
        "score": fmean(numbers["score"] for numbers in ended) if ended else None,
        "turns": fmean(numbers["turns"] for numbers in ended) if ended else None,
        "switch_rate": ratio("switch_turns", "turns"),
        "back_to_back_rate": ratio("back_to_back_switches", "switch_turns"),
        "games_with_faults": sum(result.faults > 0 for result in results),
        "paper": published and asdict(published),
    }


def _against_all(
    group: _Group, switches: Switches, groups: Mapping[_Group, Sequence[_Result]]
) -> Figures | None:
    """The difference in wins from the same player with every switch on, seed by seed."""
    for other, results in groups.items():
        on = other.switches
        if not (on and on.feedback and on.knowledge and on.facts and on.votes > 1):
            continue
        same_vote = switches.votes in (1, on.votes)
        if other != group and replace(other, switches=switches) == group and same_vote:
            ours, theirs = _wins_by_seed(groups[group]), _wins_by_seed(results)
            if pairs := [(ours[seed], theirs[seed]) for seed in ours if seed in theirs]:
                difference, *interval = paired(pairs)
                return {"pairs": len(pairs), "difference": difference, "interval": interval}
    return None


def _wins_by_seed(results: Sequence[_Result]) -> dict[int, bool]:
    return {
        r.seed: r.outcome == "won" for r in results if r.outcome not in ("limit", "interrupted")
    }
