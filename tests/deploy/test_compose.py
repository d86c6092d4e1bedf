"""The compose files, as Docker Compose reads them. `make check-containers` runs them."""

import os
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml

from tallgrass_server.models.locate import Source
from tests.deploy.manifests import parsed, within
from tests.support.processes import ROOT
from tests.support.programs import run

DOCKER = ROOT / "docker"
PROFILES = pytest.mark.parametrize(("profile", "suffix"), [("gpu", ""), ("cpu", "-cpu")])


def services(profile, *more_files, **variables):
    variables |= {"GPU_HOUR_PRICE": "2", "GRAFANA_PASSWORD": "p", "COMPOSE_PROFILES": profile}
    flags = [f"--file={DOCKER / name}" for name in ("compose.yaml", *more_files)]
    config = run("docker-compose", *flags, "--env-file", os.devnull, "config", env=variables)
    return yaml.safe_load(config)["services"]


def open_ports(found):
    ports = [port for some in within(found, "ports") for port in some]
    assert sorted(port["target"] for port in ports) == [3000, 7070, 7071, 9090]
    return {port["target"] for port in ports if port["host_ip"] != "127.0.0.1"}


@PROFILES
def test_no_port_leaves_loopback_without_tls(profile, suffix):
    plain = services(profile, LISTEN="0.0.0.0")
    assert open_ports(plain) == set()
    assert plain[f"gateway{suffix}"]["environment"]["TALLGRASS_TRUSTED_NETWORK"] == "1"
    assert open_ports(services(profile, "compose.tls.yaml")) == set()
    opened = services(profile, "compose.tls.yaml", LISTEN="0.0.0.0")
    assert open_ports(opened) == {7070, 7071}
    assert list(within(opened, "TALLGRASS_TRUSTED_NETWORK")) == [""]
    assert list(within(opened, "TALLGRASS_TLS_KEY")) == ["/run/secrets/key"]
    mounts = [mount for found in within([plain, opened], "volumes") for mount in found]
    assert [m for m in mounts if m["type"] == "bind" and not Path(m["source"]).exists()] == []


@PROFILES
def test_a_profile_loads_and_serves_what_it_pulls_and_follows_no_branch(profile, suffix):
    found = services(profile)
    pull, triton, gateway = (found[name + suffix] for name in ("pull", "triton", "gateway"))
    pulled, serve = parsed(pull["command"])["models"], parsed(gateway["command"])
    assert list(pulled) == list(serve["cascade"] or serve["models"])
    assert serve["triton"] == f"triton{suffix}:8001"
    cards = [Source.parse(model).card for model in pulled]
    assert triton["command"] == [f"--load-model={card.name}" for card in cards]
    assert all(card.folder or card.revision != "main" for card in cards)


@PROFILES
@pytest.mark.parametrize("files", [[], ["compose.tls.yaml"]])
def test_the_limits_reach_a_gateway_that_only_a_failure_restarts(profile, suffix, files):
    def limits(**variables):
        gateway = services(profile, *files, **variables)[f"gateway{suffix}"]
        assert gateway["restart"] == "on-failure"
        with patch.dict(os.environ, gateway["environment"]):
            serve = parsed(gateway["command"])
        return serve["stop_when_idle"], serve["max_spend"], serve["on_stop"]

    assert limits() == (None, None, None)
    assert limits(STOP_WHEN_IDLE="30m", MAX_SPEND="50", ON_STOP="echo a") == (1800, 50, "echo a")


def test_prometheus_reads_both_configurations_which_differ_only_in_tls():
    files = DOCKER / "prometheus.yaml", DOCKER / "prometheus.tls.yaml"
    run("promtool", "check", "config", "--syntax-only", *files)
    plain, secure = (yaml.safe_load(file.read_text()) for file in files)
    job = secure["scrape_configs"][0]
    assert (job.pop("scheme"), "ca_file" in job.pop("tls_config")) == ("https", True)
    assert secure == plain
