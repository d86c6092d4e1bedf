"""`tallgrass serve` as a process: starting, failing to start, and being killed."""

import shutil
import socket
from pathlib import Path

import psutil
import pytest

from tallgrass import Client, InputError, ScorerError, TallgrassError
from tallgrass_server.gateway import endpoints
from tallgrass_server.models.catalogue import CATALOGUE
from tallgrass_server.serving.backends import InProcess
from tallgrass_server.serving.startup import embedded_backend, local_backend
from tallgrass_server.triton.engine import TritonEngine
from tests.support.processes import (
    STAND_IN,
    assert_refused,
    free_port,
    instant_triton,
    invoke,
    needs_triton,
    running,
    serving,
    tallgrass,
    triton_of,
    wait_until,
    with_defaults,
)


def ask(server):
    with Client(server.address, retries=0) as client:
        return client.choose("state", ["a", "b", "c"]).probabilities


def serve_briefly(tmp_path, *arguments, run=tallgrass):
    """`invoke` can run a server that is refused before it listens."""
    ports = ["--grpc-port=0", "--metrics-port=0"]
    return run("serve", "--data-dir", tmp_path, *with_defaults(arguments, *ports))


def test_with_no_model_it_lists_the_catalogue_and_starts_nothing(tmp_path):
    assert_refused(
        serve_briefly(tmp_path, run=invoke), "--model", *(card.name for card in CATALOGUE)
    )
    assert list(tmp_path.iterdir()) == []


@needs_triton
def test_the_gateway_listens_on_loopback_and_no_other_user_can_reach_triton(server):
    family = server.family()
    assert "tritonserver" in [process.name() for process in family]
    sockets = [c for process in family for c in process.net_connections()]
    hosts = [c.laddr.ip.removeprefix("::ffff:") for c in sockets if c.status == psutil.CONN_LISTEN]
    assert hosts == ["127.0.0.1"] * 3
    [path] = {c.laddr for c in server.named("tritonserver").net_connections("unix") if c.laddr}
    shared = {m.path for m in server.named("triton_python").memory_maps() if "/dev/shm/" in m.path}
    assert shared
    assert [Path(p).stat().st_mode & 0o077 for p in (Path(path).parent, *shared)] == [0, 0]


@needs_triton
def test_requests_add_nothing_to_tritons_log(server):
    log = server.log.with_name("triton.log")
    before = log.read_text()
    ask(server)
    assert log.read_text() == before != ""


def test_in_process_gives_the_same_answers_and_hosts_a_cascade(server, models, tmp_path):
    cascade = ["--cascade", models["gemma-sliding"], models["llama"], "--cascade-threshold=1"]
    with serving(tmp_path, "--in-process", *cascade) as alone:
        assert ask(alone) == pytest.approx(ask(server), abs=1e-5)
        assert "tritonserver" not in [process.name() for process in alone.family()]
        assert alone.metric("tallgrass_requests_total", model="cascade", code="OK") == 1
    assert alone.process.returncode == 0


@needs_triton
@pytest.mark.anyio
async def test_a_running_triton_serves_the_repository_that_pull_wrote(server, models, tmp_path):
    repository = tmp_path / "repository"
    invoke("pull", models["llama"], "--triton-repository", repository)
    async with triton_of(repository) as address:
        with serving(tmp_path, "--triton", address.target, "--model", models["llama"]) as gateway:
            assert ask(gateway) == pytest.approx(ask(server), abs=1e-5)
        other = serve_briefly(
            tmp_path, "--triton", address.target, "--model", models["qwen-hybrid"]
        )
    assert_refused(other, "has not loaded 'qwen-hybrid'", "--triton-repository")


@needs_triton
def test_triton_does_not_outlive_a_killed_gateway(models, tmp_path):
    with serving(tmp_path, "--model", models["llama"], env=STAND_IN) as server:
        family = server.family()
        server.process.kill()
    assert len(family) >= 3
    wait_until(lambda: not running(family))


@needs_triton
@pytest.mark.anyio
async def test_the_known_answer_check_catches_the_silent_numpy_fault(tmp_path):
    fault = "import numpy\nnumpy.from_dlpack = lambda tensor: tensor.as_numpy()\n"
    async with instant_triton(tmp_path, fault=fault) as address:
        engine = TritonEngine(address, "instant")
        with pytest.raises(ScorerError, match="known-answer check"):
            await engine.check()
        await engine.close()


@pytest.mark.parametrize("where", [pytest.param([], marks=needs_triton), ["--in-process"]])
def test_damaged_weights_stop_the_start_with_their_cause(models, tmp_path, where):
    folder = shutil.copytree(models["llama"], tmp_path / "damaged")
    (folder / "model.safetensors").write_bytes(b"cut short")
    result = serve_briefly(tmp_path, "--model", folder, *where)
    assert_refused(result, "cannot load damaged", "header", status=1)


@pytest.mark.parametrize("flag", ["--grpc-port", "--http-port", "--metrics-port"])
def test_a_port_in_use_is_named(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        result = serve_briefly(tmp_path, "--model=sprout", flag, port, run=invoke)
    assert_refused(result, f"port {port} is already in use", flag)


def test_the_usual_http_port_is_an_error_too_when_it_is_busy(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(endpoints, "DEFAULT_HTTP_PORT", usual := taken.getsockname()[1])
        with pytest.raises(InputError, match=f"port {usual} is already in use.*--http-port"):
            endpoints.plan_endpoints("127.0.0.1", free_port(), None, 0, None)
        assert endpoints.plan_endpoints("127.0.0.1", 0, None, 0, None).http == 0
    assert endpoints.plan_endpoints("127.0.0.1", free_port(), None, 0, None).http == usual


def test_where_triton_cannot_run_only_the_embedded_scorer_goes_without(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    assert isinstance(embedded_backend(), InProcess)
    with pytest.raises(TallgrassError, match=r"riscv64\. Use --in-process"):
        local_backend(tmp_path, in_process=False)


def test_no_triton_at_the_address(models, tmp_path):
    result = serve_briefly(
        tmp_path, f"--triton=127.0.0.1:{free_port()}", "--model", models["llama"]
    )
    assert_refused(result, "no Triton answers", status=1)


def test_two_folders_of_one_name_are_refused(models, tmp_path):
    twin = shutil.copytree(models["llama"], tmp_path / "llama")
    result = serve_briefly(tmp_path, "--model", models["llama"], "--model", twin, run=invoke)
    assert_refused(result, "would both be served as 'llama'")
