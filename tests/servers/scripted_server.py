#!/usr/bin/env python3
"""A sound stdio server, except where `script.json` in the working directory says otherwise.

Keys: a method, whose members go over the usual result (or hold an "error"); "exit"; "stdout"; "stderr".
In the script, `$NAME` is replaced by that environment variable and `$CWD` by the working directory.
"""

import json
import os
import string
import sys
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
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = results.get(request["method"], {}) | script.get(request["method"], {})
        body = {"error": result["error"]} if "error" in result else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
