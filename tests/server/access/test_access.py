import json
import re
import resource
import shlex
import socket
import ssl
import stat
import subprocess
from contextlib import closing, nullcontext
from urllib.parse import urlsplit

import grpc
import psutil
import pytest
import typesafe_sdk as sdk
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tallgrass import (
    AccessDenied,
    AsyncClient,
    Client,
    InputError,
    Noul,
    Overloaded,
    Request,
    Unavailable,
)
from tallgrass.cost.statement import Query
from tallgrass.protocol.progress import ProgressReport
from tallgrass.transport import connect
from tallgrass.transport.credentials import Credentials
from tallgrass_server.access.guard import Guard, make_guard
from tallgrass_server.access.keys import KeyFile
from tallgrass_server.access.tls import load_tls
from tests.support.access import secured, write_ca
from tests.support.forward_proxy import forward_proxy, set_proxies
from tests.support.processes import (
    ENVIRONMENT,
    ROOT,
    STAND_IN,
    assert_refused,
    invoke,
    serving,
    tallgrass,
)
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
    return invoke("keys", *arguments, "--data-dir", server.folder)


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


@faces
def test_tls_and_a_key_pass_through_a_proxy_that_is_not_blamed_for_them(server, face, monkeypatch):
    monkeypatch.setattr("tallgrass.transport.proxy.is_loopback", lambda host: False)
    with forward_proxy(urlsplit(address := getattr(server, face)).port) as (proxy, asked):
        set_proxies(monkeypatch, https_proxy=proxy)
        assert (bool(ask(server, face, server.key).choice), len(asked)) == (True, 1)
        with Client(address) as client, pytest.raises(AccessDenied, match=r"^the certificate at"):
            client.info()


def test_a_refused_key_gets_an_id_and_a_detail(server):
    response = server.web.get(f"{server.http}/v1/models")
    assert response.json()["detail"] == response.json()["error"]["message"]
    assert (response.status_code, "x-typesafe-request-id" in response.headers) == (401, True)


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
        result = invoke(*command, env=environment)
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


def test_beyond_loopback_it_takes_a_key_and_tls_or_a_flag_for_each(tmp_path):
    def serve(*flags, **variables):
        command = ["serve", "--host=0.0.0.0", "--grpc-port=0", "--metrics-port=0", *flags]
        where = ["--data-dir", tmp_path, "--model", tmp_path / "none"]
        return invoke(*command, *where, env=ENVIRONMENT | variables)

    def guard(**given):
        flags = {"no_auth": False, "tls": False, "trusted_network": False} | given
        return make_guard("0.0.0.0", KeyFile(tmp_path), **flags)

    assert_refused(serve("--trusted-network"), "tallgrass keys add", "--no-auth")
    assert not guard(no_auth=True).needs_key
    KeyFile(tmp_path).add("one", None)
    assert_refused(serve(), "in the clear", "--tls-cert", "--trusted-network")
    # It gets as far as the model, which is before it listens.
    assert_refused(serve(TALLGRASS_TRUSTED_NETWORK="1"), "unknown model")
    assert guard(tls=True).needs_key
    assert guard(trusted_network=True).needs_key


@pytest.mark.parametrize("scheme", ["grpc", "http"])
def test_a_client_sends_no_key_in_the_clear_beyond_loopback(scheme, monkeypatch):
    """Making a client sends nothing, so the name is never looked up."""
    monkeypatch.delenv("TALLGRASS_TRUSTED_NETWORK", raising=False)
    far = f"{scheme}://gpu.invalid:7070"
    for kind in (Client, AsyncClient):
        with pytest.raises(InputError, match="in the clear"):
            kind(far, api_key="tg_secret")
    Client(far, api_key="").close()
    Client(far.replace("://", "s://"), api_key="tg_secret").close()
    Client(far, api_key="tg_secret", trusted_network=True).close()
    for value, refused in (("1", False), ("true", False), ("0", True), ("no", True), ("", True)):
        monkeypatch.setenv("TALLGRASS_TRUSTED_NETWORK", value)
        with pytest.raises(InputError) if refused else nullcontext():
            Client(far, api_key="tg_secret").close()


@pytest.mark.parametrize("command", [["cost"], ["loadtest"], ["play", "showdown"]])
def test_no_command_sends_its_key_in_the_clear(command, tmp_path):
    secrets = {"TALLGRASS_API_KEY": "tg_secret", "TALLGRASS_SCORER": "grpc://gpu.invalid:7070"}
    result = invoke(*command, env=ENVIRONMENT | secrets, cwd=tmp_path)
    assert_refused(result, "in the clear", "TALLGRASS_TRUSTED_NETWORK=1")


@faces
def test_a_key_finds_its_own_prompts_in_the_cache_and_never_anothers(server, face):
    def computed(key, run):
        with Client(getattr(server, face), api_key=key, ca_file=server.ca, run_id=run) as client:
            usage = client.score(Request(f"the secret of {face}", {"q": Noul()})).usage
        return usage.computed_tokens / usage.prompt_tokens

    file, name = KeyFile(server.folder), f"spy-{face}"
    first, spy = file.add(f"owner-{face}", None), file.add(name, None)
    assert computed(first, "one game") == computed(spy, "one game") == 1
    assert computed(first, "another game") < 0.01
    file.revoke(name)
    assert computed(file.add(name, None), "one game") == 1


@faces
@pytest.mark.parametrize("call", ["report", "costs", "info"])
def test_every_kind_of_call_is_held_to_the_keys_rate(server, face, call):
    key = KeyFile(server.folder).add(f"{call}-{face}", 0.001)
    arguments = {
        "report": [ProgressReport()],
        "costs": [Query()],
    }.get(call, [])
    with closing(connect(getattr(server, face), Credentials(key, str(server.ca)), 60)) as transport:
        getattr(transport, call)(*arguments, 60)
        with pytest.raises(Overloaded, match="over its limit"):
            getattr(transport, call)(*arguments, 60)


def test_scrapes_and_malformed_requests_count_against_the_rate_too_but_apart(server):
    headers = {"authorization": f"Bearer {KeyFile(server.folder).add('scraper', 0.001)}"}
    for statuses in ((200, 200, 422), (429, 429, 429)):
        scraped = server.web.get(server.metrics_url, headers=headers)
        reported = server.web.post(f"{server.http}/v1/progress", json={}, headers=headers)
        malformed = server.web.post(f"{server.http}/v1/systemone", content="{", headers=headers)
        assert (scraped.status_code, reported.status_code, malformed.status_code) == statuses


def test_a_key_is_revoked_even_where_nothing_can_be_written(server):
    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    file, where = KeyFile(server.folder), ["--data-dir", server.folder]
    key = file.add("leaked", None)
    assert ask(server, "address", key).choice
    before = file.path.read_bytes()
    changed = tallgrass("keys", "set", "leaked", "--rate=1", *where, preexec_fn=full_disk)
    assert_refused(changed, "cannot write", "as it was", status=1)
    assert tallgrass("keys", "revoke", "leaked", *where, preexec_fn=full_disk).returncode == 0
    assert file.path.read_bytes() == before
    with pytest.raises(AccessDenied):
        ask(server, "address", key)
    assert ask(server, "address", server.key).choice
    file.add("later", None)
    assert "leaked" not in file.path.read_text()
    assert [*server.folder.glob("revoked-*"), *server.folder.glob("*.part")] == []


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


def test_the_docs_certificate_works_and_triton_has_no_port_whatever_the_host(models, tmp_path):
    page = (ROOT / "docs/serving.md").read_text("utf-8").replace("\\\n", "")
    command = re.search(r"^openssl .*", page, re.MULTILINE)[0].replace("$IP", "127.0.0.2")
    subprocess.run(shlex.split(command), cwd=tmp_path, check=True, capture_output=True)
    tls = ["--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem"]
    with serving(
        tmp_path, "--host=127.0.0.2", "--model", models["llama"], *tls, env=STAND_IN
    ) as server:
        environment = ENVIRONMENT | {"TALLGRASS_CA_FILE": str(tmp_path / "cert.pem")}
        for address in (server.address, server.http):
            assert (
                invoke(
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
    assert listening == {(False, "127.0.0.2")}


def test_all_that_a_key_is_given_can_be_taken_away_again(tmp_path):
    def change(*flags):
        return invoke("keys", "set", "ada", *flags, "--data-dir", tmp_path)

    (file := KeyFile(tmp_path)).add("ada", None)
    plain = file.read()
    change("--rate=5", "--budget=2", "--admin")
    assert_refused(change("--rate=1", "--no-rate"), "--rate and --no-rate exclude each other")
    assert "  a budget of $2.00, admin" in change("--no-rate").stdout
    assert "no limit" in change("--no-budget", "--no-admin").stdout
    assert file.read() == plain
