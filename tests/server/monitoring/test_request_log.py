"""The request log's file: rotated, full, blocked or missing."""

import json
import os
import resource
import subprocess

import httpx
import pytest

from tallgrass import Client
from tallgrass_server.monitoring.call_record import CallRecord
from tallgrass_server.monitoring.request_log import MOST_WAITING, RequestLog
from tests.support.processes import (
    COMMAND,
    STAND_IN,
    assert_refused,
    free_port,
    invoke,
    wait_until,
)


def add(log, *numbers):
    for number in numbers:
        log.add(CallRecord("grpc", "ScoreOptions", fields={"bytes": number}))


def numbers(text):
    return [json.loads(line)["bytes"] for line in text.splitlines()]


def dropped(log):
    return log.dropped.collect()[0].samples[0].value


@pytest.mark.parametrize("rotation", ["rename", "delete", "truncate"])
def test_a_rotated_file_is_written_anew(tmp_path, rotation):
    log = RequestLog(file := tmp_path / "log")
    add(log, 1)
    wait_until(file.read_text)
    {
        "rename": lambda: file.rename(tmp_path / "log.1"),
        "delete": file.unlink,
        "truncate": lambda: os.truncate(file, 0),
    }[rotation]()
    add(log, 2, 3)
    log.close()
    assert numbers(file.read_text()) == [2, 3]


def test_a_restart_adds_to_the_file_which_other_users_cannot_read(tmp_path):
    for number in (1, 2):
        add(log := RequestLog(tmp_path / "log"), number)
        log.close()
    assert numbers((tmp_path / "log").read_text()) == [1, 2]
    assert (tmp_path / "log").stat().st_mode & 0o007 == 0


def test_a_full_disk_leaves_whole_lines_and_one_warning_and_the_log_goes_on(tmp_path, caplog):
    (file := tmp_path / "log").touch()
    # Far beyond any other file that this process is writing.
    os.truncate(file, size := 2**30)
    log, usual = RequestLog(file), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size + 200, usual[1]))
    try:
        add(log, 1, 2, 3)
        wait_until(lambda: dropped(log) == 2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    add(log, 4)
    log.close()
    with file.open() as opened:
        opened.seek(size)
        assert numbers(opened.read()) == [1, 4]
    file.unlink()
    assert caplog.text.count("Dropping request log lines") == 1


def test_a_pipe_that_is_not_read_loses_counted_lines_and_holds_up_nobody(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    log = RequestLog(pipe)
    add(log, -1)
    wait_until(lambda: dropped(log) == 1)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        add(log, *range(count := 2 * MOST_WAITING))
        log.close()
        os.set_blocking(reader.fileno(), True)
        found = numbers(reader.read())
    assert found[0] == 0
    assert len(found) == count + 1 - dropped(log) < count


@pytest.mark.parametrize("name", ["", "absent/log"])
def test_a_file_that_cannot_be_written_is_refused_before_the_models_load(tmp_path, name):
    ports = ["--grpc-port=0", "--metrics-port=0", f"--data-dir={tmp_path}"]
    result = invoke("serve", "--model=sprout", *ports, "--request-log", tmp_path / name)
    assert_refused(result, "cannot write the request log")


def test_on_standard_output_there_is_nothing_but_the_lines(tmp_path):
    port, metrics = free_port(), free_port()
    command = [COMMAND, "serve", "--model=sprout", "--in-process", f"--data-dir={tmp_path}"]
    command += [f"--grpc-port={port}", "--http-port=0", f"--metrics-port={metrics}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--request-log=-"], env=STAND_IN, **pipes) as server:
        try:
            assert any(line.startswith("Ready at") for line in server.stderr)
            with Client(f"127.0.0.1:{port}") as client:
                client.choose("", ["a", "b"])
            exposed = httpx.get(f"http://127.0.0.1:{metrics}/metrics", trust_env=False).text
        finally:
            server.terminate()
        output, _ = server.communicate()
    assert [json.loads(line)["code"] for line in output.splitlines()] == ["OK"]
    assert "tallgrass_request_log_dropped_lines_total 0" in exposed
