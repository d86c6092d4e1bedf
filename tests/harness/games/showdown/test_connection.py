"""Reaching a server through proxies, and its reasons in plain words, against a scripted one."""

import threading
from contextlib import closing, contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tallgrass import InputError, TallgrassError
from tallgrass_harness.games.showdown.online.account import Account
from tallgrass_harness.games.showdown.online.connection import Connection
from tallgrass_harness.games.showdown.online.lobby import Lobby
from tallgrass_harness.games.showdown.online.room import Room
from tallgrass_harness.games.showdown.protocol.link import Broken
from tallgrass_harness.games.showdown.protocol.plain_text import plain_text
from tests.support.forward_proxy import LOGIN, forward_proxy, set_proxies
from tests.support.processes import free_port

HTML = '<div class="a>b"><p>You are <b>locked</b>.</p><p>Q&amp;A</p></div>'
WORDS = "You are locked. Q&A"
# Only a proxy on loopback is ever asked for it.
FAR = "ws://showdown.invalid/showdown/websocket"


@contextmanager
def scripted(on_login="|updateuser| Red|1", on_command=""):
    def handle(socket):
        with suppress(ConnectionClosed):
            socket.send("|challstr|4|abc")
            socket.recv()
            socket.send(on_login)
            while "updateuser" in on_login:
                if socket.recv().startswith(("|/search", "|/join")):
                    socket.send(on_command)

    with serve(handle, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.socket.getsockname()[1]


def connect(url, login_server="http://127.0.0.1:1"):
    return closing(Connection(Account(url, "Red", login_server), threading.Event()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"|wide||html|{HTML}", WORDS),
        (f"Sorry:||||<user> |raw|{HTML}", f"Sorry: <user> {WORDS}"),
        ("|html|a<br />b &lt;c&gt; Pok&eacute;mon&#39;s", "a b <c> Pokémon's"),
        ("|html|<style>p{}</style><script>x<y</script><!-- no -->seen<img src=x>", "seen"),
        ("|html|<![odd]> 1 < 2 &#27;\x1b[2J", r"<![odd]> 1 < 2 \x1b[2J"),
        ("Use /challenge <user>, R&D||Thanks", "Use /challenge <user>, R&D Thanks"),
    ],
)
def test_a_reason_becomes_one_line_of_plain_words(text, expected):
    assert plain_text(text) == expected


@pytest.mark.parametrize("said", [f"|popup||modal||html|{HTML}", f"|nametaken|Red|{HTML}"])
def test_a_refused_login_is_told_in_plain_words(said):
    with scripted(said) as port, pytest.raises(TallgrassError, match=f": {WORDS}"):
        connect(f"ws://127.0.0.1:{port}")


@pytest.mark.parametrize("said", [f"|popup||html|{HTML}", f"|pm|~| Red|/error {HTML}"])
def test_a_refused_search_is_told_in_plain_words(said):
    with (
        scripted(on_command=said) as port,
        connect(f"ws://127.0.0.1:{port}") as connection,
        pytest.raises(TallgrassError, match=f"^the server says: {WORDS}$"),
    ):
        Lobby(connection, threading.Event()).ladder("gen8randombattle")


@pytest.mark.parametrize("said", [f"|noinit|joinfailed|{HTML}", f"|expire|{HTML}"])
def test_a_closed_battle_is_told_in_plain_words(said):
    with (
        scripted(on_command=f">battle-a-1\n{said}") as port,
        connect(f"ws://127.0.0.1:{port}") as connection,
    ):
        (lobby := Lobby(connection, threading.Event())).rejoin("battle-a-1")
        with pytest.raises(Broken, match=f"closed the battle: {WORDS}$"):
            Room(lobby, "a").receive(60)


@pytest.mark.parametrize("kind", ["http", "socks5"])
def test_a_server_is_reached_through_a_proxy(monkeypatch, kind):
    with scripted() as port, forward_proxy(port, login=True) as (proxy, asked):
        set_proxies(monkeypatch, ALL_PROXY=f"{kind}://{LOGIN}{proxy}", no_proxy="fd00::/8,[::1]")
        with connect(FAR):
            assert asked == ["showdown.invalid"]


@pytest.mark.parametrize("kind", ["http", "socks5"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (None, "refuses the connection"),
        ({}, "hung up"),
        ({"status": 403}, "denies access"),
        ({"status": 503}, "cannot reach it"),
    ],
)
def test_a_proxy_that_fails_is_named(monkeypatch, kind, fault, words):
    with forward_proxy(**fault or {}, login=True) as (proxy, _):
        proxy = f"127.0.0.1:{free_port()}" if fault is None else proxy
        set_proxies(monkeypatch, https_proxy=f"{kind}://{LOGIN}{proxy}")
        with pytest.raises(TallgrassError, match=rf"{proxy} in \$https_proxy {words}") as caught:
            connect(FAR)
    assert "s3cret" not in str(caught.value)


def test_a_malformed_proxy_and_one_that_fails_the_login_are_named(monkeypatch):
    set_proxies(monkeypatch, https_proxy="ftp://ash:s3cret@host")
    with pytest.raises(InputError, match=r"^\$https_proxy names no usable proxy"):
        connect(FAR)
    set_proxies(monkeypatch, https_proxy=f"127.0.0.1:{free_port()}")
    monkeypatch.setenv("TALLGRASS_SHOWDOWN_PASSWORD", "word")
    with scripted() as port, pytest.raises(TallgrassError, match=r"\$https_proxy refuses"):
        connect(f"ws://127.0.0.1:{port}", "https://login.invalid")
