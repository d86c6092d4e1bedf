"""`tallgrass cost` on ledger files. tests/server/ledger/test_costs.py asks real servers."""

import csv
import json
import shutil

import pytest

from tests.support.ledgers import account, games, life, work
from tests.support.processes import assert_refused, free_port, invoke

ODD = ["=1+1", "-3", "@SUM(A1)", "007", " =A1", "DEC1", 'a "b", c', "<script>x</script>", "포켓몬"]


def cost(*arguments):
    result = invoke("cost", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.fixture(scope="module")
def ledgers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ledgers")
    with life(folder / "one", 0, 3600, 3.6) as writer:
        work(writer, account("a", "ada", "monday", "fast"), 0, 100, tokens=1_000_000)
        work(writer, account("b", "bo", "monday", "strong"), 600, 900, tokens=500_000)
    with life(folder / "one", 3700, 7200, 3.6) as writer:
        work(writer, account("c", "ada", "tuesday", "fast"), 4000, 4200)
    with life(folder / "two", 0, 1000, 7.2) as writer:
        work(writer, account("a", "ada", "monday", "fast"), 0, 120)
        work(writer, account("d", "ada", "monday", "fast"), 200, 340)
    with life(folder / "odd", 0, 100, None) as writer:
        for number, name in enumerate(ODD):
            work(writer, name, number, number + 1)
    return folder


def test_the_tables_give_the_gpus_time_and_each_runs_cost(ledgers):
    lines = [" ".join(line.split()) for line in cost("--ledger", ledgers / "one").splitlines()]
    assert lines[:2] == ["$7.10 for 118.3 min of GPU time", "2026-01-01 00:00:00 to 02:00:00 UTC"]
    assert {
        "busy 10.0 min 8.5% $0.60",
        "idle 108.3 min 91.5% $6.50",
        "total 118.3 min 100.0% $7.10",
        "downtime 100.0 s $0.10",
        "run requests billed tokens GPU time busy idle all-in sole use list",
        "b 1 500,000 5.0 min $0.300 $2.400 $2.700 $0.300 $0.021",
        "all 3 3 1,500,100 10.0 min $0.600 $6.500 $7.100 $4.200 $0.063",
    } <= set(lines)


def test_json_has_the_documented_fields(ledgers):
    found = cost("--ledger", ledgers / "one", "--json", "--list-price=2")
    names = ("gpu_hours", "total_usd", "idle_usd", "downtime_usd")
    assert [found[name] for name in names] == pytest.approx([7100 / 3600, 7.1, 6.5, 0.1])
    runs = [(run["run"], run["billed_tokens"], run["list_usd"]) for run in found["runs"]]
    assert runs == [("b", 500_000, 1), ("c", 100, 0.0002), ("a", 1_000_000, 2)]
    assert [run["busy_usd"] for run in found["runs"]] == pytest.approx([0.3, 0.2, 0.1])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--by=batch"], {"monday": 400, "tuesday": 200}),
        (["--by=model,key"], {"fast ada": 300, "strong bo": 300}),
        (["--by=hour"], {"2026-01-01 00:00": 400, "2026-01-01 01:00": 200}),
        (["--by=day", "--by=key", "--batch=monday"], {"2026-01-01 bo": 300, "2026-01-01 ada": 100}),
        (["--run=c"], {"c": 200}),
        (["--limit=2"], {"b": 300, "c": 200}),
        (["--by=key,hour", "--limit=1"], {"bo 2026-01-01 00:00": 300}),
        (["--since=2026-01-01T01:12+01:00", "--until=2026-01-01 01:00"], {"b": 180}),
        (["--since=1m"], {}),
        (["--since=90"], {}),
    ],
)
def test_rows_follow_the_grouping_the_filters_and_the_range(ledgers, arguments, expected):
    found = cost("--ledger", ledgers / "one", "--json", *arguments)
    rows = found["runs" if found["by"] == ["run"] else "groups"]
    assert {" ".join(r[n] for n in found["by"]): r["busy_seconds"] for r in rows} == expected


def test_several_ledgers_add_up_and_a_copy_counts_once(ledgers, tmp_path):
    files = [ledgers / "one", ledgers / "two", shutil.copy(ledgers / "two", tmp_path / "copy")]
    found = cost(*(f"--ledger={file}" for file in files), "--json", "--limit=1")
    # In neither ledger alone is it the costliest.
    assert [(run["run"], run["busy_usd"]) for run in found["runs"]] == [("a", pytest.approx(0.34))]
    assert (found["count"], found["total_usd"]) == (4, pytest.approx(9.1))
    assert found["all"]["all_in_usd"] == pytest.approx(9.1)


def test_by_scorer_has_a_row_for_each_and_each_whole_gpu_even_if_it_did_nothing(ledgers, tmp_path):
    with life(idle := tmp_path / "idle", 0, 3600, 5):
        pass
    files = [ledgers / "one", ledgers / "two", idle]
    flags = [f"--ledger={file}" for file in files]
    found = cost(*flags, "--by=scorer", "--json")
    busy = {row["scorer"]: row["busy_seconds"] for row in found["groups"]}
    assert busy == dict(zip(map(str, files), (600, 260, 0), strict=True))
    assert [one["total_usd"] for one in found["scorers"]] == pytest.approx([7.1, 2, 5])
    assert f"{idle} 60.0 min 100.0% $0.00 $5.00 $5.00" in " ".join(cost(*flags).split())
    rows = cost(*flags, "--by=run,scorer", "--run=a", "--json")["runs"]
    assert [(row["run"], row["scorer"]) for row in rows] == [("a", str(f)) for f in files[1::-1]]


@pytest.mark.parametrize("form", [[], ["--json"], ["--csv"]])
def test_a_dead_scorer_leaves_the_rest_marked_as_partial(ledgers, form, tmp_path):
    dead, page = f"grpc://127.0.0.1:{free_port()}", tmp_path / "page.html"
    result = invoke("cost", "--scorer", dead, "--ledger", ledgers / "one", "--html", page, *form)
    assert result.returncode == 1
    assert f"partial. They lack {dead}" in result.stdout + result.stderr
    assert "<h1>Partial: $7.10 " in page.read_text(encoding="utf-8")
    if form == ["--json"]:
        found = json.loads(result.stdout)
        assert (found["partial"], found["missing"][0]["scorer"], found["count"]) == (True, dead, 3)


def test_one_flag_can_name_several_scorers(ledgers):
    dead = [f"grpc://127.0.0.1:{free_port()}" for _ in range(2)]
    result = invoke("cost", "--ledger", ledgers / "one", "--json", "--scorer", ", ".join(dead))
    assert [one["scorer"] for one in json.loads(result.stdout)["missing"]] == dead


def test_a_filtered_report_is_headed_with_its_own_all_in_cost(ledgers, tmp_path):
    page = tmp_path / "page.html"
    lines = cost("--ledger", ledgers / "one", "--run=b", "--html", page).splitlines()
    assert lines[0] == "$2.70 all-in for run b"
    assert lines[2].startswith("The whole GPU, with all other work: $7.10")
    assert "<dt>all-in</dt><dd>$2.70</dd>" in page.read_text(encoding="utf-8")


def test_exports_have_latency_and_progress(tmp_path):
    flags = ["--ledger", games(tmp_path / "ledger"), "--run=gold-a"]
    [run], [line] = (
        cost(*flags, "--json")["runs"],
        csv.DictReader(cost(*flags, "--csv").splitlines()),
    )
    assert (run["decisions"], run["badges"], run["outcome"]) == (10, 2, "finished")
    assert (run["p50_ms"], run["all_in_usd_per_badge"]) == pytest.approx((4000, 0.72), rel=0.03)
    assert list(line) == list(run)


def test_with_no_price_it_shows_seconds_and_says_how_to_set_one(ledgers):
    printed = cost("--ledger", ledgers / "odd")
    assert "--gpu-hour-price" in printed
    assert "all 9 9 900 9.0 s 91.0 s 100.0 s 9.0 s" in " ".join(printed.split())
    found = cost("--ledger", ledgers / "odd", "--json")
    assert (found["total_usd"], found["runs"][0]["busy_usd"]) == (None, None)
    mixed = cost("--ledger", ledgers / "odd", "--ledger", ledgers / "one")
    assert "leave out 100.0 s that had no price" in mixed


def test_names_stay_text_in_csv_and_in_the_page(ledgers, tmp_path):
    page = tmp_path / "page.html"
    rows = csv.DictReader(cost("--ledger", ledgers / "odd", "--csv", "--html", page).splitlines())
    plain = ('a "b", c', "포켓몬")
    assert {row["run"] for row in rows} == {n if n in plain else f"'{n}" for n in ODD}
    html = page.read_text(encoding="utf-8")
    assert "&lt;script&gt;" in html
    assert html.count("<figure") == 2
    assert not any(outside in html for outside in ("<script", "<link", "src=", "url("))


@pytest.mark.parametrize(
    ("arguments", "phrase", "status"),
    [
        (["--ledger", "missing"], "does not exist", 2),
        (["--ledger", __file__], "no Tallgrass ledger", 2),
        (["--ledger", "a", "--html", "a"], "would overwrite", 2),
        (
            ["--scorer", "127.0.0.1:1", "--scorer", "127.0.0.1:2", "--download", "a"],
            "give one --scorer",
            2,
        ),
        (["--scorer", "embedded"], "keeps no ledger", 2),
        (["--by", "colour"], "cannot group by 'colour'", 2),
        (["--since", "yesterday"], "an age such as 30m", 2),
        (["--since", "1h", "--until", "2h"], "must end after it starts", 2),
        (["--list-price", "nan"], "number of dollars", 2),
        (["--scorer", f"grpc://127.0.0.1:{free_port()}"], "no scorer at", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_reason(arguments, phrase, status):
    assert_refused(invoke("cost", *arguments), phrase, status=status)
