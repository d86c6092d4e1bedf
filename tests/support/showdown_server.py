"""The real Showdown server, kept to this machine; a login server for it; and a person on it."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tallgrass_harness.games.showdown.dex import to_id
from tallgrass_harness.games.showdown.simulator.install import install
from tests.support.processes import free_port, wait_until

PASSWORD = "correct horse"

# By default it listens on every interface, and contacts outside hosts.
_CONFIG = """
exports.port = {port};
exports.bindaddress = '127.0.0.1';
exports.noNetRequests = true;
exports.loginserver = '';
exports.repl = false;
exports.backdoor = false;
exports.watchconfig = false;
exports.subprocesses = 0;
exports.loginserverpublickey = {key};
"""
_KEYS = """console.log(JSON.stringify(require('crypto').generateKeyPairSync('rsa', {
  modulusLength: 2048,
  publicKeyEncoding: {type: 'spki', format: 'pem'},
  privateKeyEncoding: {type: 'pkcs8', format: 'pem'}})))"""
_SIGN = """const [key, name, challenge] = JSON.parse(require('fs').readFileSync(0));
const data = [challenge, name, 2, Math.floor(Date.now() / 1000), 'localhost'].join();
console.log(data + ';' + require('crypto').createSign('RSA-SHA1').update(data).sign(key, 'hex'))"""


@dataclass
class ShowdownServer:
    port: int
    login_url: str

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}/showdown/websocket"


@contextmanager
def showdown_server(folder):
    node, package = install()
    unneeded = shutil.ignore_patterns("*.map", "*.ts")
    home = shutil.copytree(package.parent, folder / "node_modules", ignore=unneeded) / package.name
    keys, port = json.loads(subprocess.check_output([node.program, "-e", _KEYS])), free_port()
    for made in ("logs", "config/chat-plugins", "config/ladders"):
        (home / made).mkdir(parents=True, exist_ok=True)
    config = _CONFIG.format(port=port, key=json.dumps(keys["publicKey"]))
    (home / "config/config.js").write_text(config)
    # Or it would look up the name of each address that connects.
    (home / "config/hosts.csv").write_text("RANGE,127.0.0.0,127.255.255.255,localhost\n")
    command = [node.program, "pokemon-showdown", "start", "--skip-build", "--no-security"]
    log = folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=home, stdout=output, stderr=output) as process,
        _login_server(node.program, keys["privateKey"]) as login_url,
    ):
        try:
            wait_until(lambda: "listening on" in log.read_text() or process.poll() is not None)
            assert f"listening on 127.0.0.1:{port}" in log.read_text()
            server, numbers = ShowdownServer(port, login_url), count()
            wait_until(lambda: _takes_a_login(server, f"First{next(numbers)}"))
            yield server
        finally:
            process.kill()


def _takes_a_login(server, name):
    """It says that it is listening before it is, so the first connections can fail."""
    with suppress(OSError, WebSocketException), connect(server.url, proxy=None) as socket:
        while "|challstr|" not in socket.recv(5):
            pass
        socket.send(f"|/trn {name},0,")
        while f"|updateuser| {name}|" not in socket.recv(5):
            pass
        return True
    return False


@contextmanager
def _login_server(node, key):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            form = {name: values[0] for name, values in parse_qs(body).items()}
            reply = {"actionerror": "Wrong password."}
            if form["pass"] == PASSWORD:
                asked = json.dumps([key, to_id(form["name"]), form["challstr"].partition("|")[2]])
                signed = subprocess.check_output([node, "-e", _SIGN], input=asked, text=True)
                reply = {"assertion": signed.strip()}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"]{json.dumps(reply)}".encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/api/login"
        finally:
            server.shutdown()


class Person:
    """A user who does as the test says."""

    def __init__(self, server, name):
        self._socket = connect(server.url, proxy=None, max_queue=None)
        self.room = ""
        self.until("|challstr|")
        self.say(f"/trn {name},0,")
        self.until(f"|updateuser| {name}|")

    def say(self, text, room=""):
        self._socket.send(f"{room}|{text}")

    def until(self, *marks):
        while True:
            message = self._socket.recv(60)
            if message.startswith(">battle-"):
                self.room = message[1:].partition("\n")[0]
            if any(mark in message for mark in marks):
                return message

    def online(self, name):
        self.say(f"/cmd userdetails {name}")
        return '"rooms":false' not in self.until("|queryresponse|userdetails|")

    def play(self, until="\n|win|"):
        """Make default moves until a message holds this."""
        while until not in (message := self.until("|request|", until)):
            if '"wait":true' not in message:
                self.say("/choose default", self.room)
        return message

    def close(self):
        with suppress(OSError):
            self._socket.close()
