"""A System One server that is not ours, and does as the test says."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def other_server(respond):
    """`respond(path, headers, body)` gives a status, a document and, if it likes, headers."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, document, *headers = respond(self.path, self.headers, json.loads(raw or "null"))
            body = document if isinstance(document, bytes) else json.dumps(document).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **dict(*headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def even_reply(body):
    """Each choice's options as likely as each other, to two places, and only the billed tokens."""
    answers = {
        name: {"type": "choice", "probabilities": dict.fromkeys(c, round(1 / len(c), 2))}
        for name, question in body["questions"].items()
        if (c := question["criteria"])
    }
    return {
        "model": "other",
        "usage": {"input_tokens": 100, "output_tokens": 0},
        "answers": answers,
    }
