"""An HTTP server for what lies around MCP: a registry, a proxy, TLS and a flaky link.

`web_server.py PORT_FILE [CERTIFICATE KEY]` answers a GET from `routes.json` in the working directory and a POST
as a minimal MCP server. It logs each request, and drops the first POST to a path that ends in /flaky.
"""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOOL = {"name": "ping", "description": "Answers with a pong, and nothing else.", "inputSchema": {"type": "object"}}
RESULTS = {
    "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
    "tools/list": {"tools": [TOOL]},
}
dropped = set()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format, *args):
        with open("web.log", "a") as log:
            log.write(f"{self.command} {self.path} {self.headers.get('Authorization')}\n")

    def reply(self, body):
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(json.dumps(body))))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        self.reply(json.loads(Path("routes.json").read_text()).get(self.path))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/flaky") and not dropped:
            dropped.add(self.path)
        elif self.path == "/token":
            self.reply({"access_token": "test-token"} if request == {"key": "open-sesame"} else None)
        else:
            self.reply({"jsonrpc": "2.0", "id": request["id"], "result": RESULTS[request["method"]]})


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[2:])
    server.socket = context.wrap_socket(server.socket, server_side=True)
Path(sys.argv[1] + ".tmp").write_text(str(server.server_address[1]))
Path(sys.argv[1] + ".tmp").replace(sys.argv[1])
server.serve_forever()
