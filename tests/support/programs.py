"""The programs that scripts/tools.sh unpacks, or else those on PATH."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest
import yaml

from tests.support.processes import ROOT, free_port, wait_until

_PATH = os.pathsep.join([str(ROOT / ".venv/side/tools/bin"), os.environ["PATH"]])


def program(name):
    return shutil.which(name, path=_PATH) or pytest.skip(f"needs {name}; see scripts/tools.sh")


def run(name, *arguments, **options):
    command = [program(name), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@contextmanager
def started(command, log, **options):
    with (
        log.open("a") as output,
        subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options) as child,
    ):
        try:
            yield child
        finally:
            child.kill()


def answers(web, path):
    with suppress(httpx.TransportError):
        return web.get(path).is_success


def built(folder):
    """What kustomize makes of a folder in k8s/."""
    return list(yaml.safe_load_all(run("kustomize", "build", ROOT / "k8s" / folder)))


@contextmanager
def prometheus(folder, target, key):
    """The compose file's, but quicker, and with one scorer on loopback. Gives a query function."""
    config = yaml.safe_load((ROOT / "docker/prometheus.yaml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(ROOT / "k8s/monitoring/rules.yaml")]
    config["scrape_configs"] = [
        job | {"static_configs": [{"targets": [target]}], "authorization": {"credentials": key}}
        for job in config["scrape_configs"]
        if job["job_name"] == "tallgrass"
    ]

    def query(expression, **between):
        route = "query_range" if between else "query"
        found = web.post(f"/api/v1/{route}", data={"query": expression, **between}).json()
        assert found["status"] == "success", (expression, found)
        return found["data"]["result"]

    with configured("prometheus", config, folder, f"127.0.0.1:{free_port()}") as web:
        yield query


@contextmanager
def configured(name, config, folder, address):
    """A Prometheus. Gives a client for its API."""
    (file := folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    flags = [f"--web.listen-address={address}", f"--storage.tsdb.path={folder / 'tsdb'}"]
    with (
        started(
            [program(name), f"--config.file={file}", *flags], log := folder / "prom.log"
        ) as one,
        httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60) as web,
    ):
        wait_until(lambda: answers(web, "/-/ready") or one.poll() is not None)
        assert one.poll() is None, log.read_text()
        yield web
