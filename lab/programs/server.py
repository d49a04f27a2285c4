"""An MCP server that does what a JSON script says: `server.py SCRIPT`. It speaks stdio, unless the script has `http`.

results    The result of each method. A key such as "tools/list b" answers the cursor "b".
           "ERROR" is an internal error, "UNKNOWN" a method that is not found, and "SILENT" no answer.
hello      Members that replace those of the handshake's result. "ABSENT" removes one.
eras       "old" (initialize), "new" (2026-07-28), or both.
stateless  For each method, members that replace those of its result under 2026-07-28.
probe      What an old server does about `server/discover`. See `on_probe`.
before     A message that goes out before the list of tools.
fault      One of the ways of breaking the protocol that the code names.
nap        Seconds to wait before the first answer.
http       "streamable" or "sse". The port is written to SCRIPT.port. `over_http.py` has more keys.
"""

import json
import os
import sys
import time

from answers import FAULT, SCRIPT, answers


def framed(message: bytes) -> bytes:
    if FAULT == "content-length":
        return b"Content-Length: %d\r\n\r\n%s" % (len(message), message)
    if FAULT == "pretty":
        return json.dumps(json.loads(message), indent=2).encode() + b"\n"
    return message + (b"\n\n" if FAULT == "blank-lines" else b"\n")


def on_probe(reply: bytes) -> None:
    """Old servers take a first message that they do not know in all of these ways."""
    habit = SCRIPT["probe"]
    if habit.startswith("refuses"):
        sys.stdout.buffer.write(framed(reply))
        sys.stdout.buffer.flush()
    if habit == "ignores-then-exits":
        sys.stdin.buffer.readline()
    if habit.endswith("exits"):
        sys.exit("The first message must be initialize.")
    if habit == "hangs":
        sys.stdin.buffer.read()


def serve_stdio() -> None:
    with open(sys.argv[1] + ".started", "w", encoding="utf-8") as log:
        json.dump({"args": sys.argv[2:], "cwd": os.getcwd(), "V": os.environ.get("V")}, log)
    if FAULT == "crash":
        sys.exit("The database is missing.")
    if FAULT == "banner":
        print("Shelf server is listening", flush=True)
    if FAULT == "glued-banner":
        sys.stdout.buffer.write(b"Loading...")
    if FAULT == "byte-order-mark":
        sys.stdout.buffer.write(b"\xef\xbb\xbf")
    time.sleep(SCRIPT.get("nap", 0))
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "probe" in SCRIPT and request.get("method") == "server/discover":
            on_probe(answers(request)[0])
            continue
        if FAULT == "dies-of-capabilities" and request.get("params", {}).get("capabilities", {}).get("elicitation"):
            sys.exit('Unrecognized field "form"')
        if FAULT == "late-noise" and request.get("method") == "tools/list":
            sys.stdout.buffer.write(b"Listing tools\n")
        for message in answers(request):
            sys.stdout.buffer.write(framed(message))
        sys.stdout.buffer.flush()


if "http" in SCRIPT:
    # Imported here, since it would double the start of each stdio server.
    import over_http

    over_http.serve()
else:
    serve_stdio()
