"""Serves the tool lists of many scripts from one thread pool, since a process for each would take a replay minutes."""

import json
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "shelf", "version": "1"},
}


class ListServer(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.scripts: list[Path] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url_for(self, script: Path) -> str:
        self.scripts.append(script)
        return f"http://127.0.0.1:{self.server_address[1]}/{len(self.scripts) - 1}"


class Handler(BaseHTTPRequestHandler):
    server: ListServer

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_error(405)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script = json.loads(self.server.scripts[int(self.path[1:])].read_text(encoding="utf-8"))
        result = (script["results"] | {"initialize": HELLO}).get(request["method"])
        outcome: dict[str, Any] = {"error": {"code": -32601, "message": "Method not found"}}
        if result is not None:
            outcome = {"result": result}
        self.send_response(200 if "id" in request else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if "id" in request:
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | outcome).encode())
