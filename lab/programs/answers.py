"""What a scripted server answers, on any transport. `server.py` describes the script."""

import json
import sys
from typing import Any

Json = dict[str, Any]
NEW, OLD = "2026-07-28", ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
with open(sys.argv[1], encoding="utf-8") as file:
    SCRIPT: Json = json.load(file)
FAULT, ERAS = SCRIPT.get("fault"), SCRIPT.get("eras", ["old"])


def error(code: int, message: str, **data: Any) -> Json:
    return {"error": {"code": code, "message": message} | ({"data": data} if data else {})}


def without_absent(members: Json) -> Json:
    return {key: value for key, value in members.items() if value != "ABSENT"}


def handshake(**members: Any) -> Json:
    hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shelf", "version": "1.0.0"}} | members
    return without_absent(hello | SCRIPT.get("hello", {}))


def outcome(method: str, params: Json) -> Json:
    is_new = "new" in ERAS and "io.modelcontextprotocol/protocolVersion" in params.get("_meta", {})
    if method == "initialize" and "old" not in ERAS:
        return error(-32022, "Unsupported protocol version", supported=[NEW], requested=params["protocolVersion"])
    if method == "initialize" and FAULT == "one-version" and params["protocolVersion"] != "2025-06-18":
        return error(-32602, "Unsupported protocol version")
    if method == "initialize" and FAULT == "strict-capabilities" and params["capabilities"].get("elicitation"):
        return error(-32602, 'Unrecognized field "form"')
    if method == "initialize":
        asked = params["protocolVersion"]
        return {"result": handshake(protocolVersion=asked if asked in OLD else OLD[0])}
    key = f"{method} {params['cursor']}" if params.get("cursor") is not None else method
    if method == "server/discover" and is_new:
        result: Any = handshake(supportedVersions=[NEW])
    elif method == "ping" and key not in SCRIPT["results"]:
        result = {}
    elif SCRIPT["results"].get(key, "UNKNOWN") != "UNKNOWN":
        result = SCRIPT["results"][key]
    else:
        return error(-32601, "Method not found")
    if result == "ERROR":
        return error(-32603, "Internal error")
    if is_new:
        result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} | result
        result = without_absent(result | SCRIPT.get("stateless", {}).get(method, {}))
    return {"result": result}


def answers(request: Json) -> list[bytes]:
    """The messages that go back for one message."""
    method = request.get("method")
    if method == "notifications/initialized" and FAULT == "answers-notification":
        return [json.dumps({"jsonrpc": "2.0", "id": None} | error(-32601, "Method not found")).encode()]
    if method is None or "id" not in request or SCRIPT["results"].get(method) == "SILENT":
        return []
    response = {"jsonrpc": "2.0", "id": request["id"]} | outcome(method, request.get("params") or {})
    messages: list[Any] = [response]
    if method == "tools/list":
        if FAULT == "no-jsonrpc":
            del response["jsonrpc"]
        elif FAULT == "null-error":
            response["error"] = None
        elif FAULT == "extra-member":
            response["took"] = 3
        elif FAULT == "string-id":
            response["id"] = str(request["id"])
        elif FAULT == "batch":
            messages = [[response]]
        elif FAULT == "stray-response":
            messages.insert(0, {"jsonrpc": "2.0", "id": 9999, "result": {}})
        elif FAULT == "answers-twice":
            messages.append(response)
        elif "before" in SCRIPT:
            messages.insert(0, {"jsonrpc": "2.0"} | SCRIPT["before"])
    if "error" in response and FAULT == "error-without-id":
        response["id"] = None
    if "error" in response and FAULT == "error-as-text":
        response["error"] = "Method not found"
    encoded = [json.dumps(message).encode() for message in messages]
    return [data.replace(b"the catalogue", b"the caf\xe9") for data in encoded] if FAULT == "not-utf8" else encoded
