"""An HTTP server for what lies around MCP: a registry, a proxy, TLS and a flaky link.

`web_server.py PORT_FILE [CERTIFICATE KEY]` answers a GET from `routes.json` in the working directory and a POST
as a minimal MCP server. It logs each request, and drops the first POST to a path that ends in /flaky.
A route that holds "redirect" leads there, and a POST to /private gets 401 with the header in the file `challenge`.
"""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOOL = {"name": "ping", "description": "Answers with a pong, and nothing else.", "inputSchema": {"type": "object"}}
COMPLETE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
RESULTS = {
    "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
    "tools/list": {"tools": [TOOL]},
}
dropped = set()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format, *args):
        with open("web.log", "a") as log:
            log.write(f"{self.command} {self.path} {self.headers['Authorization']} {self.headers['X-Branch']}\n")

    def reply(self, body, status=200, headers=()):
        self.send_response(404 if body is None else status)
        for header in headers:
            self.send_header(*header)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(json.dumps(body))))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        body = json.loads(Path("routes.json").read_text()).get(self.path)
        if body and "redirect" in body:
            self.reply({}, 302, [("Location", body["redirect"])])
        else:
            self.reply(body)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open("ids.log", "a") as log:
            print(request.get("id"), file=log)
        if self.path.endswith("/private"):
            self.reply({}, 401, [("WWW-Authenticate", Path("challenge").read_text())])
        elif self.path.endswith("/flaky") and not dropped:
            dropped.add(self.path)
        elif self.path == "/token":
            self.reply({"access_token": "test-token"} if request == {"key": "open-sesame"} else None)
        else:
            self.reply({"jsonrpc": "2.0", "id": request["id"], "result": COMPLETE | RESULTS[request["method"]]})


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[2:])
    server.socket = context.wrap_socket(server.socket, server_side=True)
Path(sys.argv[1] + ".tmp").write_text(str(server.server_address[1]))
Path(sys.argv[1] + ".tmp").replace(sys.argv[1])
server.serve_forever()
