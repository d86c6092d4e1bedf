"""What the GPUs cost, and what they were spent on."""

from grafana_foundation_sdk.builders.dashboard import Dashboard, Row, TextBoxVariable

from scripts.dashboards.panels import bars, lines, new_dashboard, number, rate, total
from tallgrass.cost.money import LIST_USD_PER_MILLION

_USD, _SHARE = "currencyUSD", "percentunit"
_SPENT = total("gpu_cost_usd_total")
_BUSY = total('gpu_cost_usd_total{state="busy"}')
_IDLE = total('gpu_cost_usd_total{state="idle"}')
_TOKENS = total("billed_tokens_total")
_MILLIONS = f"({_TOKENS} / 1e6 > 0)"
_LISTED = f"{_TOKENS} / 1e6 * $list_price"
_RUNS = total("run_cost_usd_total", "run")
_BADGES = total("run_badges_total", "run")


def dashboard() -> Dashboard:
    price = TextBoxVariable("list_price").label("List price, $ a million tokens")
    cost = new_dashboard("cost", "Live figures. `tallgrass cost` has the exact ones.")
    cost.with_variable(price.default_value(str(LIST_USD_PER_MILLION)))
    for add in (_spend, _runs, _games):
        add(cost)
    return cost


def _spend(cost: Dashboard) -> None:
    idle = total('gpu_seconds_total{state="idle"}')
    panels = (
        number(
            "Spend now, an hour",
            "The prices of all scorers that are up. With none, set --gpu-hour-price.",
            _USD,
            "sum(tallgrass_gpu_hour_price_usd)",
        ),
        number("Spent", "Busy plus idle, in the time range.", _USD, _SPENT),
        number("Spent on idle", "Up, with nothing to work on.", _USD, _IDLE),
        number("Idle share", "Of the time up.", _SHARE, f"{idle} / {total('gpu_seconds_total')}"),
        number(
            "A million tokens",
            "All that was spent, over the tokens billed.",
            _USD,
            f"{_SPENT} / {_MILLIONS}",
        ),
        number(
            "Against list price",
            "Under 100%, a hosted API costs more.",
            _SHARE,
            f"{_SPENT} / ({_LISTED} > 0)",
        ),
        lines(
            "Spend an hour",
            "Means over 5 minutes.",
            _USD,
            {"{{state}}": "state:tallgrass_gpu_cost_usd:per_hour5m"},
            stacked=True,
        ),
        bars(
            "A million billed tokens",
            "Busy is what it would cost on a GPU that was never idle.",
            _USD,
            {
                "busy": f"{_BUSY} / {_MILLIONS}",
                "with idle": f"{_SPENT} / {_MILLIONS}",
                "list price": "vector($list_price)",
            },
        ),
    )
    cost.with_row(Row("Spend"))
    for panel in panels:
        cost.with_panel(panel)


def _runs(cost: Dashboard) -> None:
    other = "Load tests are under (loadtest), and runs beyond the cap on labels under (other)."
    now = f"topk(10, {rate('run_cost_usd_total', 'run')} > 0) * 3600"
    by_batch = f"topk(10, {total('run_cost_usd_total', 'batch')} > 0)"
    budgets = "sort_desc(max by (key) (instance_key:tallgrass_budget_spent:ratio))"
    panels = (
        lines("Busy cost an hour, by run", other, _USD, {"{{run}}": now}, stacked=True),
        bars("The costliest runs", other, _USD, {"{{run}}": f"sort_desc(topk(10, {_RUNS}))"}),
        bars("By batch", "Busy cost.", _USD, {"{{batch}}": f"sort_desc({by_batch})"}, width=6),
        bars(
            "By model",
            "Busy cost.",
            _USD,
            {"{{model}}": total("run_cost_usd_total", "model")},
            width=6,
        ),
        bars(
            "By key", "Busy cost.", _USD, {"{{key}}": total("run_cost_usd_total", "key")}, width=6
        ),
        bars(
            "Budgets spent", "On each key's fullest scorer.", _SHARE, {"{{key}}": budgets}, width=6
        ).max(1),
    )
    cost.with_row(Row("Runs"))
    for panel in panels:
        cost.with_panel(panel)


def _games(cost: Dashboard) -> None:
    wins = total('run_outcomes_total{outcome="won"}')
    battles = total('run_outcomes_total{outcome=~"won|lost|tied"}')
    per_badge = f"sum({_RUNS} and {_BADGES}) / (sum({_BADGES}) > 0)"
    panels = (
        number(
            "Games playing",
            "Their ends are not reported yet.",
            "none",
            "sum(run:tallgrass_run_playing:newest)",
        ),
        number("Decisions", "In the time range.", "short", total("run_decisions_total")),
        number("Wins", "Showdown battles.", "none", f"round({wins})"),
        number(
            "Win rate",
            "Of the battles that ended.",
            _SHARE,
            f"({wins} or vector(0)) / ({battles} > 0)",
        ),
        number("Badges", "Over all games of Gold.", "none", f"round(sum({_BADGES}))"),
        number(
            "Cost of a badge",
            "The busy cost of all games of Gold, over their badges.",
            _USD,
            per_badge,
        ),
    )
    cost.with_row(Row("Games"))
    for panel in panels:
        cost.with_panel(panel)
