"""A scripted server's HTTP side. These keys of the script belong to it. A reply is `[status, body, content type]`.

notification  The reply to a notification.
get           The reply to a GET on the endpoint, or "HANG".
probe         The reply to `server/discover`, "HANG", or "DROP" to close the connection.
status        The status of an answer.
redirect      The status with which /mcp leads to /mcp/.
redirect_to   Another name for the host that it leads to.
session       The session's id.
stream        Answers go out as events, in one of the ways of `STREAMS`.
origin        "checked" refuses a request from a web page.
login         It wants a token. See `login.py`.
"""

import gzip
import json
import queue
import sys
import time
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import login
from answers import FAULT, SCRIPT, Json, answers

# What surrounds each message, which stands for `%s`.
STREAMS = {
    "plain": b"event: message\ndata: %s\n\n",
    "unnamed": b"data:%s\n\n",
    "misnamed": b"event: response\ndata: %s\n\n",
    "crlf": b"event: message\r\ndata: %s\r\n\r\n",
    "cr": b"event: message\rdata: %s\r\r",
    "comment": b": hello\n\n: again\ndata: %s\n\n",
    "byte-order-mark": b"\xef\xbb\xbfevent: message\ndata: %s\n\n",
    "primed": b"id: 1\nretry: 100\ndata:\n\nid: 2\ndata: %s\n\n",
    "unknown-field": b"unknown: field\ndata: %s\n\n",
    "two-lines": b"data: \ndata: %s\n\n",
    "text-first": b"data: hello\n\ndata: %s\n\n",
    "text-last": b"data: %s\n\ndata: [DONE]\n\n",
    "named-text": b"event: ping\ndata: alive\n\ndata: %s\n\n",
    "named-json": b"event: ping\ndata: {}\n\ndata: %s\n\n",
    "named-empty": b"event: ping\ndata:\n\ndata: %s\n\n",
    "unfinished": b"event: message\ndata: %s\n",
    "bare": b"%s\n\n",
}
streams: list[queue.Queue[bytes]] = []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_: object) -> None:
        pass

    def reply(self, status: int, body: str | bytes = b"", kind: str | None = None, headers: Json | None = None) -> None:
        data = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(data)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def as_scripted(self, key: str) -> None:
        if SCRIPT[key] == "HANG":
            time.sleep(120)
        if isinstance(SCRIPT[key], str):
            self.close_connection = True
        else:
            self.reply(*SCRIPT[key])

    def is_turned_away(self, body: bytes = b"") -> bool:
        origin = f"http://{self.headers['Host']}"
        if "login" in SCRIPT and (reply := login.reply(self.path, origin, self.headers["Authorization"], body)):
            self.reply(*reply)
        elif SCRIPT.get("origin") == "checked" and "Origin" in self.headers:
            self.reply(403)
        elif "redirect" in SCRIPT and self.path == "/mcp":
            origin = origin.replace("127.0.0.1", SCRIPT.get("redirect_to", "127.0.0.1"))
            self.reply(SCRIPT["redirect"], headers={"Location": f"{origin}/mcp/"})
        else:
            return False
        return True

    def do_DELETE(self) -> None:
        self.reply(405)

    def do_GET(self) -> None:
        if self.is_turned_away():
            return
        if self.path.rstrip("/") != "/mcp":
            self.reply(404)
        elif "get" in SCRIPT:
            self.as_scripted("get")
        elif SCRIPT["http"] == "sse":
            self.stand_open()
        else:
            self.reply(405)

    def stand_open(self) -> None:
        stream: queue.Queue[bytes] = queue.Queue()
        streams.append(stream)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b"event: endpoint\ndata: /messages/%d\n\n" % streams.index(stream))
        while True:
            self.wfile.write(STREAMS["plain"] % stream.get())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.is_turned_away(body):
            return
        request = json.loads(body)
        messages = answers(request)
        if self.path.startswith("/messages/"):
            for message in messages:
                streams[int(self.path.rpartition("/")[2])].put(message)
            self.reply(202)
        elif SCRIPT["http"] == "sse":
            self.reply(405)
        elif FAULT == "crash":
            self.reply(500, "The database is missing.", "text/plain")
        elif "id" not in request and "notification" in SCRIPT:
            self.as_scripted("notification")
        elif request.get("method") == "server/discover" and "probe" in SCRIPT:
            self.as_scripted("probe")
        elif not messages:
            self.reply(202)
        else:
            self.answer(messages)

    def answer(self, messages: list[bytes]) -> None:
        kinds = {"no-content-type": None, "text-content-type": "text/plain"}
        headers = {"Mcp-Session-Id": SCRIPT.get("session")}
        if b"-32022" in messages[-1]:
            self.reply(400, messages[-1], "application/json")
        elif FAULT == "gzip":
            self.reply(200, gzip.compress(messages[-1]), "application/json", {"Content-Encoding": "gzip"})
        elif FAULT == "false-gzip" and "gzip" in self.headers.get("Accept-Encoding", ""):
            self.reply(200, messages[-1], "application/json", {"Content-Encoding": "gzip"})
        elif "stream" in SCRIPT:
            events = b"".join(STREAMS[SCRIPT["stream"]] % message for message in messages)
            self.reply(200, events, "text/event-stream", headers)
        else:
            self.reply(SCRIPT.get("status", 200), messages[-1], kinds.get(str(FAULT), "application/json"), headers)


class Server(ThreadingTCPServer):
    daemon_threads = True


def serve() -> None:
    with Server(("127.0.0.1", 0), Handler) as server:
        with open(sys.argv[1] + ".port", "w", encoding="utf-8") as port:
            port.write(str(server.server_address[1]))
        server.serve_forever()
