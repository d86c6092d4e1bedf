"""`tallgrass monitoring`, and a real Prometheus that runs on what it writes."""

import shlex
from contextlib import ExitStack

import httpx
import pytest
import yaml

from tallgrass import Client
from tallgrass_server.access.keys import KeyFile
from tests.support import programs
from tests.support.access import secured, write_ca
from tests.support.processes import (
    ENVIRONMENT,
    STAND_IN,
    assert_refused,
    free_port,
    invoke,
    serving,
    wait_until,
)

KEY = "tg_the-text-of-a-key"


@pytest.fixture
def write(tmp_path):
    (tmp_path / "admin.key").write_text(f"{KEY}\r\n")
    return lambda *flags, **options: invoke("monitoring", *flags, cwd=tmp_path, **options)


def contents(folder):
    return {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}


def jobs(folder):
    config = yaml.safe_load((folder / "prometheus.yaml").read_text())
    return {job["job_name"]: job for job in config["scrape_configs"]}


def test_the_files_pass_promtool_and_name_each_other_whatever_the_path(write, tmp_path):
    folder, _ = tmp_path / '포켓몬 "a": #1 $HOME 🎮', write_ca(tmp_path / "ca.pem")
    flags = ["--scorer=grpcs://gpu1:7070", "--scorer=http://[::1]:9000/metrics"]
    flags += ["--key-file=admin.key", "--ca-file=ca.pem", "--gpu-exporter=gpu1"]
    result = write(*flags, "--out", folder, "--prometheus-url=https://prom.example/a")
    assert f"--config.file={folder}/prometheus.yaml" in shlex.split(result.stdout)
    assert "1 rule files" in programs.run("promtool", "check", "config", folder / "prometheus.yaml")
    assert jobs(folder)["tallgrass"]["static_configs"] == [
        {"targets": ["gpu1:7072"], "labels": {"__scheme__": "https"}},
        {"targets": ["[::1]:9000"]},
    ]
    assert jobs(folder)["gpu"]["static_configs"] == [{"targets": ["gpu1:9400"]}]
    files = contents(folder)
    assert not any(KEY in text for text in (*files.values(), result.stdout, result.stderr))
    [source] = yaml.safe_load(files["grafana/provisioning/datasources/tallgrass.yaml"])[
        "datasources"
    ]
    [provider] = yaml.safe_load(files["grafana/provisioning/dashboards/tallgrass.yaml"])[
        "providers"
    ]
    assert source["url"] == "https://prom.example/a"
    assert provider["options"]["path"] == f"{folder}/grafana/dashboards".replace("$", "$$")
    assert {"grafana/dashboards/cost.json", "grafana/dashboards/scorer.json"} <= files.keys()


def test_the_scorers_come_from_the_environment_but_a_key_never_does(write, tmp_path):
    variables = {"TALLGRASS_SCORER": "grpcs://a:1, grpcs://b:1", "TALLGRASS_API_KEY": KEY}
    assert "without a --key-file" in write(env=ENVIRONMENT | variables).stderr
    job = jobs(tmp_path / "monitoring")["tallgrass"]
    assert [one["targets"] for one in job["static_configs"]] == [["a:7072"], ["b:7072"]]
    assert KEY not in str(contents(tmp_path / "monitoring"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--scorer="], "--scorer takes an address"),
        (["--scorer=embedded"], "--scorer takes an address"),
        (["--scorer=grpc://a:99999"], "--scorer takes an address"),
        (["--scorer=https://a/team"], "--scorer takes an address"),
        ([f"--scorer=https://me:{KEY}@a"], "not one with a user"),
        (["--scorer=grpc://a:7070", "--scorer=grpc://a:8080"], "both be read at a:7072"),
        (["--scorer=grpc://a:7070", "--key-file=admin.key"], "in the clear"),
        (["--scorer=grpcs://a:7070", "--ca-file=admin.key"], "holds no certificate"),
        ([f"--key-file={KEY}"], "names no file"),
        (["--gpu-exporter=a b"], "--gpu-exporter takes an address"),
        (["--prometheus-url=localhost"], "--prometheus-url takes an address"),
        (["--out=admin.key"], "cannot write"),
        (["--out=a[1]"], "finds no rules"),
        (["--out=two\nlines"], "a character that YAML cannot"),
    ],
)
def test_what_prometheus_could_not_use_is_refused(write, tmp_path, flags, cause):
    assert_refused(result := write(*flags), cause)
    assert KEY not in result.stderr
    assert list(contents(tmp_path)) == ["admin.key"]


@pytest.mark.parametrize("content", [b"", KEY.encode("utf-8-sig"), KEY.encode("utf-16"), b"a\nb"])
def test_a_key_file_that_prometheus_would_misread_is_refused(write, tmp_path, content):
    (tmp_path / "admin.key").write_bytes(content)
    assert_refused(write("--key-file=admin.key"), "one key and nothing else")


def test_a_key_goes_without_tls_on_a_trusted_network(write):
    assert write("--scorer=grpc://a:1", "--key-file=admin.key", "--trusted-network").returncode == 0


def test_writing_again_updates_its_own_files_and_keeps_an_edited_one(write, tmp_path):
    write()
    (rules := tmp_path / "monitoring/rules.yaml").write_text("groups: []")
    for host in ("a", "b"):
        assert f"Kept your edited {rules}" in write(f"--scorer=grpc://{host}:1").stderr
    assert "b:7072" in (tmp_path / "monitoring/prometheus.yaml").read_text()
    assert rules.read_text() == "groups: []"


@pytest.mark.parametrize("was_written", [True, False])
def test_a_users_file_that_would_change_is_replaced_only_by_force(write, tmp_path, was_written):
    (folder := tmp_path / "monitoring").mkdir()
    if was_written:
        write()
    (folder / "prometheus.yaml").write_text("# mine")
    before = contents(folder)
    assert_refused(write("--scorer=grpc://a:1"), "prometheus.yaml", "--force")
    assert contents(folder) == before
    write("--scorer=grpc://a:1", "--force")
    assert "a:7072" in (folder / "prometheus.yaml").read_text()


def test_prometheus_follows_a_game_that_moves_and_tells_a_stop_from_a_death(write, tmp_path):
    def values(expression):
        found = web.get("/api/v1/query", params={"query": expression}).json()["data"]["result"]
        return {one["metric"].get("instance", ""): float(one["value"][1]) for one in found}

    def decide(server, web, **more):
        with Client(server.address, api_key=key, ca_file=first.ca, run_id="game") as client:
            client.choose("", ["a", "b"])
        report = {"run_id": "game", "new_decisions": 1, **more}
        headers = {"authorization": f"Bearer {key}"}
        web.post(f"{server.http}/v1/progress", json=report, headers=headers).raise_for_status()

    flags, port, listen = (
        ["--model=sprout", "--in-process"],
        free_port(),
        f"127.0.0.1:{free_port()}",
    )
    with ExitStack() as stack:
        for name in ("first", "second"):
            (tmp_path / name).mkdir()
        first = stack.enter_context(secured(tmp_path / "first", *flags, env=STAND_IN))
        key = KeyFile(first.folder).add("prometheus", None, admin=True)
        (tmp_path / "admin.key").write_text(f"{key}\n")
        scorers = [f"--scorer={first.metrics_url}", f"--scorer=http://127.0.0.1:{port}/metrics"]
        _, *arguments, _ = shlex.split(
            write(*scorers, "--key-file=admin.key", env=first.environment).stdout
        )
        config = tmp_path / "monitoring/prometheus.yaml"
        config.write_text(config.read_text().replace(": 5s", ": 500ms").replace(": 15s", ": 500ms"))
        command = [programs.program("prometheus"), *arguments, f"--web.listen-address={listen}"]
        stack.enter_context(programs.started(command, tmp_path / "prometheus.log"))
        web = stack.enter_context(httpx.Client(base_url=f"http://{listen}", trust_env=False))
        wait_until(lambda: programs.answers(web, "/-/ready") and values("tallgrass_ready == 1"))
        [one], two = values("tallgrass_ready"), f"127.0.0.1:{port}"

        decide(first, first.web)
        wait_until(lambda: values("run:tallgrass_run_playing:newest") == {"": 1})
        flags += [f"--metrics-port={port}", "--stop-when-idle=3s"]
        second = stack.enter_context(serving(tmp_path / "second", *flags, env=STAND_IN))
        decide(second, web, outcome="won")
        wait_until(
            lambda: values("last_over_time(run:tallgrass_run_playing:newest[5m])") == {"": 0}
        )
        assert second.process.wait() == 0
        wait_until(lambda: values("run:tallgrass_run_playing:newest") == {})
        assert values("last_over_time(tallgrass_run_playing[5m])") == {one: 1, two: 0}
        assert values("max_over_time(tallgrass_run_decisions_total[5m])") == {one: 1, two: 1}

        first.process.kill()
        alerts = 'ALERTS{alertname="TallgrassScorerUnreachable"}'
        wait_until(lambda: one in values(alerts))
        assert (values("up"), values(alerts)) == ({one: 0, two: 0}, {one: 1})
