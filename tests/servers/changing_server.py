"""A stdio server whose tools depend on the client or on time: `changing_server.py MODE`.

asks      One more tool for each capability of the client. It tries them out, and keeps the replies in replies.json.
late      One more tool just after the first list.
empty     No tool until half a second after the first list.
restless  One more tool after every list.
"""

import json
import sys
import time
from pathlib import Path

mode = sys.argv[1]
names = [] if mode == "empty" else ["find_books"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method):
    send(id=method, method=method, params={})
    return json.loads(sys.stdin.readline())


while line := sys.stdin.readline():
    request = json.loads(line)
    if request["method"] == "initialize":
        names += [f"use_{name}" for name in request["params"]["capabilities"] if mode == "asks"]
        hello = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "shelf", "version": "1"}}
        send(id=request["id"], result=hello | {"capabilities": {"tools": {"listChanged": True}}})
    elif request["method"] == "tools/list":
        if "use_roots" in names:
            replies = [ask(method) for method in ("roots/list", "elicitation/create", "sampling/createMessage")]
            Path("replies.json").write_text(json.dumps(replies))
        tools = [{"name": name, "description": f"Does {name}.", "inputSchema": {"type": "object"}} for name in names]
        send(id=request["id"], result={"tools": tools})
        if mode == "restless" or (mode != "asks" and "find_late" not in names):
            time.sleep(0.5 if mode == "empty" else 0)
            names.append(f"find_{len(names)}" if mode == "restless" else "find_late")
            send(method="notifications/tools/list_changed")
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
