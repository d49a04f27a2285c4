"""What a server does around its answers: with the first probe, under 2026-07-28, over HTTP, and behind a login."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .case import ABSENT, Case, Json, Server
from .servers import server

JSON = "application/json"
BOTH_ERAS = ["old", "new"]
STATELESS: dict[str, Json] = {
    "no-result-type": {"resultType": ABSENT},
    "input-required": {"resultType": "input_required"},
    "no-ttl": {"ttlMs": ABSENT},
    "negative-ttl": {"ttlMs": -1},
    "ttl-as-text": {"ttlMs": "60"},
    "no-cache-scope": {"cacheScope": ABSENT},
    "unknown-cache-scope": {"cacheScope": "session"},
}
NOTIFICATION_REPLIES: dict[str, list[Any]] = {
    "200": [200],
    "200-empty-json": [200, "", JSON],
    "200-null": [200, "null", JSON],
    "200-object": [200, "{}", JSON],
    "200-response": [200, '{"jsonrpc": "2.0", "id": null, "result": {}}', JSON],
    "200-response-with-id": [200, '{"jsonrpc": "2.0", "id": 0, "result": {}}', JSON],
    "200-text": [200, "OK", "text/plain"],
    "200-stream": [200, "", "text/event-stream"],
    "202-body": [202, "Accepted", "text/plain"],
    "204": [204],
    "400-error": [400, '{"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "No id"}}', JSON],
}
GET_REPLIES: dict[str, Any] = {
    "400": [400],
    "401": [401],
    "404": [404],
    "500": [500],
    "page": [200, "<p>Shelf</p>", "text/html"],
    "json": [200, '{"status": "ok"}', JSON],
    "closed-stream": [200, "", "text/event-stream"],
    "hangs": "HANG",
}
PROBE_REPLIES: dict[str, Any] = {
    "400": [400, "Bad Request", "text/plain"],
    "403": [403],
    "404": [404],
    "500": [500, "Internal Server Error", "text/plain"],
    "202": [202],
    "drops": "DROP",
}
STREAMS = (
    "plain unnamed misnamed crlf cr comment byte-order-mark primed unknown-field two-lines text-first unfinished bare"
    " text-last named-text named-json named-empty"
)
UNASKED: dict[str, Json] = {
    "log": {"method": "notifications/message", "params": {"level": "info", "data": "Listing"}},
    "null-id-request": {"id": None, "method": "ping"},
    "roots-request": {"id": "s1", "method": "roots/list"},
}
LOGINS: dict[str, Json] = {
    "healthy": {},
    "no-challenge": {"challenge": None},
    "bare-challenge": {"challenge": "Bearer"},
    "dead-link": {"challenge": 'Bearer resource_metadata="ORIGIN/gone"'},
    "403": {"status": 403},
    "only-issuer-metadata": {"challenge": "Bearer", "resource": None},
    "no-metadata": {"challenge": "Bearer", "resource": None, "issuer": None},
    "no-resource": {"resource": {"resource": ABSENT}},
    "resource-is-origin": {"resource": {"resource": "ORIGIN"}},
    "resource-with-slash": {"resource": {"resource": "ORIGIN/mcp/"}},
    "resource-other-path": {"resource": {"resource": "ORIGIN/api"}},
    "resource-other-host": {"resource": {"resource": "https://shelf.example/mcp"}},
    "no-issuers": {"resource": {"authorization_servers": ABSENT}},
    "empty-issuers": {"resource": {"authorization_servers": []}},
    "no-issuer-metadata": {"issuer": None},
    "issuer-with-slash": {"issuer": {"issuer": "ORIGIN/"}},
    "listed-with-slash": {"resource": {"authorization_servers": ["ORIGIN/"]}},
    "other-issuer": {"issuer": {"issuer": "https://login.example"}},
    "no-token-endpoint": {"issuer": {"token_endpoint": ABSENT}},
    "no-response-types": {"issuer": {"response_types_supported": ABSENT}},
    "no-code-flow": {"issuer": {"response_types_supported": ["token"]}},
    "no-pkce": {"issuer": {"code_challenge_methods_supported": ABSENT}},
    "plain-pkce": {"issuer": {"code_challenge_methods_supported": ["plain"]}},
    "no-registration": {"issuer": {"registration_endpoint": ABSENT}},
    "null-member": {"issuer": {"scopes_supported": None}},
}


def over_http(case: str, is_alone: bool = False, **script: Any) -> Case:
    return server(f"http-{case}", is_alone, http="streamable", **script)


def slow(case: Case) -> Case:
    """The check waits long for it, and so does a client."""
    return replace(case, is_alone=True, is_slow=True)


def cases() -> Iterator[Case]:
    yield server("exits-on-discover", probe="exits")
    for habit in ("ignores", "ignores-then-exits", "refuses-then-exits"):
        yield server(f"probe-{habit}", probe=habit)
    yield slow(server("probe-hangs", probe="hangs"))
    yield server("probe-empty-result", results={"server/discover": {}})
    for fault in ("error-without-id", "error-as-text", "strict-capabilities", "answers-twice"):
        yield server(fault, fault=fault)
    yield server("glued-banner", is_alone=True, fault="glued-banner")
    for fault in ("pretty", "content-length"):
        yield slow(server(fault, fault=fault))
    for label, result in {"ping-unknown": "UNKNOWN", "ping-ignored": "SILENT"}.items():
        yield server(label, results={"ping": result})
    yield server("logging-unknown", hello={"capabilities": {"tools": {}, "logging": {}}})
    yield server("asks-client", before={"id": "s1", "method": "ping"})
    for label, message in UNASKED.items():
        yield server(label, before=message)
        yield server(f"2026-{label}", eras=BOTH_ERAS, before=message)

    for label, members in STATELESS.items():
        yield server(f"2026-{label}", eras=BOTH_ERAS, stateless={"tools/list": members})
        yield over_http(f"2026-{label}", eras=BOTH_ERAS, stateless={"tools/list": members})
    yield over_http("only-2026-no-result-type", eras=["new"], stateless={"tools/list": STATELESS["no-result-type"]})
    for label in ("no-result-type", "no-ttl"):
        yield server(f"2026-discover-{label}", eras=BOTH_ERAS, stateless={"server/discover": STATELESS[label]})
        yield server(f"only-2026-discover-{label}", eras=["new"], stateless={"server/discover": STATELESS[label]})

    yield over_http("refuses-notification", notification=[400])
    for label, reply in NOTIFICATION_REPLIES.items():
        yield over_http(f"notification-{label}", notification=reply)
    for label, reply in GET_REPLIES.items():
        yield over_http(f"get-{label}", get=reply, session="lab-session")
    for label, reply in PROBE_REPLIES.items():
        yield over_http(f"probe-{label}", probe=reply)
    yield slow(over_http("probe-hangs", probe="HANG"))
    for fault in ("gzip", "false-gzip"):
        yield over_http(fault, fault=fault)
    for status in (301, 302, 307, 308):
        yield over_http(f"redirect-{status}", redirect=status)
    yield over_http("redirect-other-origin", redirect=307, redirect_to="localhost")
    for status in (201, 202):
        yield over_http(f"status-{status}", is_alone=status == 202, status=status)
    for label, session in {"space": "lab session", "latin-1": "caf\xe9"}.items():
        yield over_http(f"session-{label}", session=session)
    for style in STREAMS.split():
        # A client that finds no answer in the stream waits for one, and holds up the turn.
        yield over_http(f"stream-{style}", is_alone=style in ("misnamed", "cr", "unfinished", "bare"), stream=style)


def logins() -> Iterator[Case]:
    """Only the SDKs can be taken through a login without a person."""
    for label, changes in LOGINS.items():
        script = {"http": "streamable", "login": changes}
        yield Case(f"server/login-{label}", [Server(script=script, entry={"login": True})])
