import json
import re
import shlex
import socket
import ssl
import stat
import subprocess
from contextlib import closing
from urllib.parse import urlsplit

import grpc
import psutil
import pytest
import typesafe_sdk as sdk
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tallgrass import AccessDenied, Client, InputError, Overloaded, Unavailable
from tallgrass_server.access.guard import Guard, make_guard
from tallgrass_server.access.keys import Key, KeyFile, digest
from tallgrass_server.access.tls import load_tls
from tests.support.access import secured, write_ca
from tests.support.processes import ENVIRONMENT, ROOT, assert_refused, serving, tallgrass
from tests.support.proxy import Proxy

faces = pytest.mark.parametrize("face", ["address", "http"])


@pytest.fixture(scope="module")
def server(tmp_path_factory, models):
    with secured(
        tmp_path_factory.mktemp("secured"), "--in-process", "--model", models["llama"]
    ) as started:
        yield started


def ask(server, face, key):
    with Client(getattr(server, face), api_key=key, ca_file=server.ca, retries=0) as client:
        return client.choose("s", ["a", "b"])


def keys(server, *arguments):
    return tallgrass("keys", *arguments, "--data-dir", server.folder)


@faces
def test_a_key_works_from_when_it_is_made_until_it_is_revoked_and_is_written_nowhere(server, face):
    key = keys(server, "add", face).stdout.strip()
    assert ask(server, face, key).choice
    assert face in keys(server, "list").stdout
    keys(server, "revoke", face)
    with pytest.raises(AccessDenied, match="wrong or revoked"):
        ask(server, face, key)
    assert ask(server, face, server.key).choice
    assert not [f for f in server.folder.iterdir() if key[3:].encode() in f.read_bytes()]
    assert stat.S_IMODE((server.folder / "keys.json").stat().st_mode) == 0o600


def test_only_health_is_open(server):
    assert server.web.get(f"{server.http}/health").status_code == 200
    closed = [server.metrics_url, server.metrics_url.replace("metrics", "health")]
    closed += [f"{server.http}{path}" for path in ("/v1/models", "/v1/systemone", "/", "/health/x")]
    assert [server.web.get(url).status_code for url in closed] == [401] * 6
    metrics = server.web.get(server.metrics_url, headers={"authorization": f"bearer {server.key}"})
    assert 'code="UNAUTHENTICATED"' in metrics.text
    credentials = grpc.ssl_channel_credentials(server.ca.read_bytes())
    target = server.address.removeprefix("grpcs://")
    with grpc.secure_channel(target, credentials, [("grpc.enable_http_proxy", 0)]) as channel:
        assert (
            health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
        )
        calls = [
            channel.unary_unary(f"/tallgrass.v1.ScorerService/{m}")
            for m in ("GetInfo", "ScoreOptions")
        ]
        for call in (*calls, lambda _: ProtoReflectionDescriptorDatabase(channel).get_services()):
            with pytest.raises(grpc.RpcError) as caught:
                call(b"")
            assert caught.value.code() is grpc.StatusCode.UNAUTHENTICATED


def test_the_official_client_gets_in_with_a_key(server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(server.ca))
    with sdk.TypeSafeClient(base_url=server.http, api_key=server.key) as client:
        assert client.models.list().models
    with (
        sdk.TypeSafeClient(base_url=server.http, api_key="x") as client,
        pytest.raises(sdk.TypeSafeAuthenticationError),
    ):
        client.models.list()


def test_a_malformed_request_does_not_put_its_key_in_the_log(server):
    context = ssl.create_default_context(cafile=server.ca)
    plain = socket.create_connection(("127.0.0.1", urlsplit(server.http).port))
    with context.wrap_socket(plain, server_hostname="127.0.0.1") as connection:
        connection.sendall(f"GET / HTTP/1.1\r\nAuthorization Bearer {server.key}\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert server.key[3:] not in server.log.read_text()


@faces
@pytest.mark.parametrize(
    ("wrong", "phrase"),
    [
        ("key", "refuses the API key"),
        ("no key", "needs an API key; put one in $TALLGRASS_API_KEY"),
        ("ca", "is not trusted"),
        ("name", "is for another name"),
    ],
)
def test_a_wrong_key_or_certificate_gets_one_line_and_no_retry(
    server, face, wrong, phrase, tmp_path
):
    def refusals():
        text = server.web.get(
            server.metrics_url, headers={"authorization": f"Bearer {server.key}"}
        ).text
        return sum(map(float, re.findall(r'UNAUTHENTICATED".* (\S+)', text)))

    write_ca(tmp_path / "other.pem")
    changes = {"key": "tg_wrong", "no key": ""}
    environment = server.environment | {"TALLGRASS_API_KEY": changes.get(wrong, server.key)}
    if wrong == "ca":
        environment["TALLGRASS_CA_FILE"] = str(tmp_path / "other.pem")
    url, before = urlsplit(getattr(server, face)), refusals()
    with closing(Proxy(url.port)) as proxy:
        address = f"{url.scheme}://{'localhost' if wrong == 'name' else '127.0.0.1'}:{proxy.port}"
        command = [
            "play",
            "showdown",
            "--scorer",
            address,
            "--wait=99",
            "--games=3",
            "--out",
            tmp_path,
        ]
        result = tallgrass(*command, env=environment)
    assert_refused(result, phrase)
    assert (len(result.stderr.splitlines()), "tg_" in result.stderr) == (1, False)
    assert (proxy.connections, refusals() - before) == (1, wrong in changes)


@faces
def test_a_client_that_forgets_tls_is_told(server, face):
    with (
        Client(getattr(server, face).replace("s://", "://"), retries=0) as client,
        pytest.raises(Unavailable, match="if it uses TLS"),
    ):
        client.info()


def test_a_key_over_its_rate_is_told_how_long_to_wait_and_others_go_on(server):
    key = keys(server, "add", "slow", "--rate=0.01").stdout.strip()
    assert ask(server, "address", key).choice
    with pytest.raises(Overloaded, match=r"limit of 0\.01 requests") as caught:
        ask(server, "address", key)
    assert 0 < caught.value.retry_after <= 100
    body = {"state": "", "questions": {"q": {"type": "noul"}}}
    response = server.web.post(
        f"{server.http}/v1/systemone", json=body, headers={"authorization": f"Bearer {key}"}
    )
    assert (response.status_code, "retry-after" in response.headers) == (429, True)
    assert ask(server, "http", server.key).choice


def test_a_rate_is_kept_over_time(tmp_path):
    now, file = 0.0, KeyFile(tmp_path)
    secret = file.add("ten", 10)
    guard, allowed = Guard(file, lambda: now), 0
    for step in range(1000):
        now = step / 100
        try:
            guard.charge(guard.identify(f"Bearer {secret}"))
            allowed += 1
        except Overloaded:
            pass
    assert allowed == 10 + 99


def test_no_change_to_the_file_opens_a_scorer_that_has_needed_keys(tmp_path):
    file = KeyFile(tmp_path)
    guard = Guard(file)
    assert guard.identify(None) is None
    secret = file.add("only", None)
    assert guard.identify(f"Bearer {secret}").name == "only"
    whole = file.path.read_text()
    file.path.write_text(whole[:-9])
    with pytest.raises(Unavailable, match="cannot read its keys"):
        guard.identify(f"Bearer {secret}")
    file.path.write_text(whole)
    for change in (lambda: file.revoke("only"), file.path.unlink):
        change()
        for header in (None, "Bearer ", f"Bearer {secret}"):
            with pytest.raises(AccessDenied):
                guard.identify(header)


def test_a_file_of_version_1_is_read_and_keeps_its_keys_when_it_is_changed(tmp_path):
    old = {"name": "old", "sha256": digest("secret"), "created": "2026-12-01", "rate": 5}
    (file := KeyFile(tmp_path)).path.write_text(json.dumps({"format_version": 1, "keys": [old]}))
    assert Guard(file).identify("Bearer secret") == Key(**old, admin=False, budget=None)
    file.change("old", budget=2.5)
    assert Guard(file).identify("Bearer secret") == Key(**old, admin=False, budget=2.5)


def test_beyond_loopback_it_takes_a_key_or_the_flag(tmp_path):
    result = tallgrass(
        "serve", "--host=0.0.0.0", "--data-dir", tmp_path, "--model", tmp_path / "none"
    )
    assert_refused(result, "tallgrass keys add", "--no-auth")
    assert not make_guard("0.0.0.0", KeyFile(tmp_path), no_auth=True).needs_key
    KeyFile(tmp_path).add("one", None)
    assert make_guard("0.0.0.0", KeyFile(tmp_path), no_auth=False).needs_key


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["add", "first"], "already"),
        (["add", "two words"], "a key's name"),
        (["add", "zero", "--rate=0"], "above 0"),
        (["add", "odd", "--rate=nan"], "above 0"),
        (["revoke", "nobody"], "holds first"),
        (["set", "first"], "say what to change"),
        (["set", "first", "--budget=-1"], "number of dollars"),
    ],
)
def test_a_bad_change_of_keys_is_refused_and_changes_nothing(server, arguments, phrase):
    before = json.loads((server.folder / "keys.json").read_text())
    assert_refused(keys(server, *arguments), phrase)
    assert json.loads((server.folder / "keys.json").read_text()) == before


def test_certificates_and_keys_that_do_not_fit_are_named(server, tmp_path):
    certificate, key = server.folder / "cert.pem", server.folder / "key.pem"
    write_ca(tmp_path / "other.pem")
    for pair, phrase in (
        ((certificate, None), "go together"),
        ((key, key), "holds no certificate"),
        ((certificate, certificate), "holds no private key"),
        ((tmp_path / "other.pem", key), "is not the key of"),
        ((tmp_path / "absent", key), "cannot read"),
    ):
        with pytest.raises(InputError, match=phrase):
            load_tls(*pair)


def test_the_docs_certificate_works_and_triton_stays_on_loopback_whatever_the_host(
    models, tmp_path
):
    page = (ROOT / "docs/remote-gpu.md").read_text("utf-8").replace("\\\n", "")
    command = re.search(r"^openssl .*", page, re.MULTILINE)[0].replace("$IP", "127.0.0.2")
    subprocess.run(shlex.split(command), cwd=tmp_path, check=True, capture_output=True)
    tls = ["--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem"]
    with serving(tmp_path, "--host=127.0.0.2", "--model", models["llama"], *tls) as server:
        environment = ENVIRONMENT | {"TALLGRASS_CA_FILE": str(tmp_path / "cert.pem")}
        for address in (server.address, server.http):
            assert (
                tallgrass(
                    "score",
                    ROOT / "examples/three-questions.json",
                    "--scorer",
                    address,
                    env=environment,
                ).returncode
                == 0
            )
        listening = {
            (process.name() == "tritonserver", c.laddr.ip.removeprefix("::ffff:"))
            for process in server.family()
            for c in process.net_connections()
            if c.status == psutil.CONN_LISTEN
        }
    assert listening == {(False, "127.0.0.2"), (True, "127.0.0.1")}
