"""The clients behind proxies. Only a proxy on loopback is ever asked for the scorer's name."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import pytest

from tallgrass import (
    AccessDenied,
    AsyncClient,
    Client,
    InputError,
    ScorerError,
    Unavailable,
)
from tallgrass.transport.proxy import find_proxy
from tallgrass.v1 import scorer_pb2 as pb
from tallgrass.v1 import scorer_pb2_grpc
from tests.support.forward_proxy import LOGIN, forward_proxy, set_proxies
from tests.support.processes import free_port
from tests.support.system_one import even_reply, other_server

HOST = "scorer.invalid"
# Each scheme, with the kind of proxy.
WAYS = [("grpc", "http"), ("http", "http"), ("https", "http"), ("http", "socks5")]


@pytest.fixture(params=["Client", "AsyncClient"])
def choose(request):
    def blocking(address, **options):
        with Client(address, model="m", **{"retries": 0, **options}) as client:
            return client.choose("s", ["a", "b"]).choice

    async def awaited(address, **options):
        async with AsyncClient(address, model="m", **{"retries": 0, **options}) as client:
            return (await client.choose("s", ["a", "b"])).choice

    return blocking if request.param == "Client" else lambda *a, **k: asyncio.run(awaited(*a, **k))


@pytest.fixture(scope="module")
def ports():
    class Service(scorer_pb2_grpc.ScorerServiceServicer):
        def ScoreOptions(self, request, context):
            options = [{"name": name, "probability": 0.5} for name in "ab"]
            answer = pb.Answer(id="choice", choice={"probabilities": options})
            return pb.ScoreOptionsResponse(answers=[answer])

    server = grpc.server(ThreadPoolExecutor(1))
    scorer_pb2_grpc.add_ScorerServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with other_server(lambda path, headers, body: (200, even_reply(body))) as address:
        yield {"grpc": port, "http": int(address.rpartition(":")[2])}
    server.stop(0).wait()


@pytest.mark.parametrize(
    ("scheme", "variable", "kind"),
    [
        ("grpc", "grpc_proxy", "http://"),
        ("grpc", "https_proxy", ""),
        ("http", "HTTP_PROXY", ""),
        ("http", "ALL_PROXY", "socks5://"),
        ("http", "all_proxy", "socks://"),
        ("http", "http_proxy", "socks5h://"),
    ],
)
def test_a_scorer_is_reached_through_a_proxy(choose, ports, monkeypatch, scheme, variable, kind):
    with forward_proxy(ports[scheme], login=True) as (proxy, asked):
        odd = "10.0.0.0/8,fd00::/8,[::1],<local>,a:b,,*.lan"
        set_proxies(monkeypatch, no_proxy=odd, **{variable: f"{kind}{LOGIN}{proxy}/"})
        assert (choose(f"{scheme}://{HOST}"), asked) == ("a", [HOST])


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("10.0.0.0/8", "http://10.1.2.3:7071", True),
        ("10.0.0.1/8", "grpc://10.1.2.3:7070", True),
        ("10.0.0.0/8", "http://11.0.0.1", False),
        ("10.0.0.0/8", "http://gpu.lan", False),
        ("10.*", "http://10.1.2.3", True),
        ("fd00::/8", "https://[fd00::1]:7071", True),
        ("fd00::1", "https://[fd00:0::1]", True),
        ("[fd00::1]:443", "https://[fd00::1]", True),
        ("[fd00::1]:443", "https://[fd00::1]:7071", False),
        ("a, .LAN ;b", "wss://gpu.lan", True),
        ("*.lan", "http://gpu.lan.", True),
        ("lan", "http://gpu.lan", True),
        ("lan", "http://plan", False),
        ("http://gpu.lan:7071/", "http://gpu.lan:7071", True),
        ("gpu.lan:80", "http://gpu.lan:7071", False),
        ("a,*", "grpcs://gpu:7070", True),
        ("10.0.0.0/99,[,:,.,/,é", "http://10.0.0.1", False),
        ("", "https://localhost", True),
        ("", "grpc://[::1]:7070", True),
    ],
)
def test_no_proxy_takes_names_addresses_ranges_and_ports(monkeypatch, no_proxy, url, is_direct):
    set_proxies(monkeypatch, all_proxy="127.0.0.1:1", grpc_proxy="127.0.0.1:1", NO_PROXY=no_proxy)
    assert (find_proxy(url) is None) == is_direct


def test_the_most_specific_variable_counts_and_lower_case_before_upper(monkeypatch):
    set_proxies(monkeypatch, https_proxy="a:1", HTTPS_PROXY="b:1", ALL_PROXY="c:1", ftp_proxy="[")
    sources = [find_proxy(f"{scheme}://gpu").source for scheme in ("https", "http", "grpc")]
    assert sources == ["$https_proxy", "$ALL_PROXY", "$https_proxy"]
    for off in ({"grpc_proxy": ""}, {"no_grpc_proxy": "gpu"}):
        set_proxies(monkeypatch, https_proxy="a:1", **off)
        assert (find_proxy("grpc://gpu"), find_proxy("https://gpu").url) == (None, "http://a:1")


@pytest.mark.parametrize("scheme", ["grpc", "https"])
@pytest.mark.parametrize(
    "value",
    [
        "http://ash:s3cret@",
        "http://ash:s3cret@host:port",
        "http://ash:s3cret@[::1",
        "http://ash:1/s3cret@host",
        "socks4://ash:s3cret@host",
        "ash:s3cret@a b",
        "http://a..b",
    ],
)
def test_a_malformed_proxy_is_refused_by_its_variables_name(monkeypatch, scheme, value):
    set_proxies(monkeypatch, https_proxy=value)
    with pytest.raises(InputError, match=r"^\$https_proxy names no usable proxy") as caught:
        Client(f"{scheme}://{HOST}")
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(("scheme", "kind"), WAYS)
@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (None, Unavailable, "refuses the connection"),
        ({}, Unavailable, "hung up"),
        ({"status": 403}, AccessDenied, "denies access"),
        ({"status": 503}, Unavailable, "cannot reach it|got no answer"),
        ({"status": 403, "login": True}, AccessDenied, "needs a user and password"),
    ],
)
def test_a_proxy_that_fails_is_named(choose, monkeypatch, scheme, kind, fault, error, words):
    login = "ash:s3cret@" if kind == "http" or "login" in (fault or {}) else ""
    with forward_proxy(**fault or {}) as (proxy, _):
        proxy = f"127.0.0.1:{free_port()}" if fault is None else proxy
        set_proxies(monkeypatch, **{f"{scheme}_proxy": f"{kind}://{login}{proxy}"})
        with pytest.raises(error, match=rf"{proxy} in \${scheme}_proxy ({words})") as caught:
            choose(f"{scheme}://{HOST}")
    assert not any(word in str(caught.value) for word in ("s3cret", "tallgrass serve", "API key"))


@pytest.mark.parametrize(("scheme", "kind"), WAYS)
def test_a_silent_proxy_is_given_up_and_named(choose, monkeypatch, scheme, kind):
    with forward_proxy(silent=True) as (proxy, _):
        set_proxies(monkeypatch, **{f"{scheme}_proxy": f"{kind}://{proxy}"})
        with pytest.raises(ScorerError, match=rf"\${scheme}_proxy"):
            choose(f"{scheme}://{HOST}", timeout=0.1)


@pytest.mark.parametrize(
    ("variable", "kind"),
    [("ALL_PROXY", "socks5"), ("https_proxy", "socks5"), ("HTTPS_PROXY", "http")],
)
def test_grpc_goes_past_some_proxies_and_says_so_if_that_fails(
    choose, ports, monkeypatch, variable, kind
):
    monkeypatch.setattr("tallgrass.transport.proxy.is_loopback", lambda host: False)
    set_proxies(monkeypatch, **{variable: f"{kind}://127.0.0.1:{free_port()}"})
    assert choose(f"grpc://127.0.0.1:{ports['grpc']}") == "a"
    with pytest.raises(Unavailable, match=rf"gRPC does not use the proxy .* in \${variable}"):
        choose(f"grpc://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("status", [502, 504, 520, 524, 527, 530])
def test_a_proxys_error_page_is_retried_and_told_in_a_line(status):
    script = [status, 200, status]

    def respond(path, headers, body):
        code = script.pop(0)
        return code, even_reply(body) if code == 200 else b"<!DOCTYPE html>" + b"<p>Oh</p>" * 999

    with other_server(respond) as address:
        with Client(address, model="m") as client:
            assert client.choose("s", ["a", "b"]).choice == "a"
        with Client(address, model="m", retries=0) as client, pytest.raises(Unavailable) as caught:
            client.choose("s", ["a", "b"])
    expected = f"a proxy got no answer from the scorer at {address} (status {status})"
    assert str(caught.value) == expected


@pytest.mark.parametrize("status", [502, 522])
def test_a_proxys_error_page_by_grpc_can_be_retried_too(choose, status):
    def frame(kind, flags, stream, payload=b""):
        return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload

    def answer(listener):
        with suppress(OSError), listener.accept()[0] as near:
            near.sendall(frame(4, 0, 0) + frame(4, 1, 0))
            seen = b""
            while b"ScoreOptions" not in seen and (data := near.recv(65536)):
                seen += data
            headers = b"\x08\x03%d\x0f\x10\x09text/html" % status
            near.sendall(frame(1, 4, 1, headers) + frame(0, 1, 1, b"<html>Oh</html>"))
            while near.recv(65536):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, args=[listener], daemon=True).start()
        with pytest.raises(Unavailable, match=rf"a proxy got no answer .*\(status {status}\)"):
            choose(f"grpc://127.0.0.1:{listener.getsockname()[1]}", timeout=20)
