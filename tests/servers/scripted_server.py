#!/usr/bin/env python3
"""A sound stdio server, except where `script.json` in the working directory says otherwise.

Keys: a method, whose members go over the usual result (or hold an "error" or an "exit"); "exit"; "nap";
"stdout"; "stderr".
A key such as "tools/list b" answers the cursor "b".
In the script, `$NAME` is replaced by that environment variable and `$CWD` by the working directory.
"""

import json
import os
import string
import sys
import time
from pathlib import Path

text = Path("script.json").read_text(encoding="utf-8")
script = json.loads(string.Template(text).safe_substitute(os.environ, CWD=Path.cwd().as_posix()))
tool = {
    "name": "find_books",
    "description": "Finds books by title or author.",
    "inputSchema": {"type": "object", "properties": {}},
}
results = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "scripted", "version": "1"},
    },
    "tools/list": {"tools": [tool]},
}

for stream in ("stdout", "stderr"):
    if stream in script:
        getattr(sys, stream).buffer.write(script[stream].encode() + b"\n")
        getattr(sys, stream).flush()
if "exit" in script:
    sys.exit(script["exit"])
time.sleep(script.get("nap", 0))
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        key = f"{request['method']} {request.get('params', {}).get('cursor', '')}".strip()
        key = key if key in script else request["method"]
        result = results.get(request["method"], {}) | script.get(key, {})
        if "exit" in result:
            sys.exit(result["exit"])
        body = {"error": result["error"]} if "error" in result else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
