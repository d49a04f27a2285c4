"""How a server speaks: handshakes, pages, framing and transports."""

from collections.abc import Iterator
from typing import Any

from .case import ABSENT, Case, Json, Server, tool
from .schemas import PARAMETERS, holding, root, spelt

HELLOS: dict[str, list[Any]] = {
    "protocolVersion": ["2024-11-05", "2025-03-26", "2025-11-25", "2026-07-28", "2024-10-07", "1.0", ABSENT],
    "serverInfo": [ABSENT, None, {"name": "shelf"}, {"version": "1"}, {"name": "shelf", "version": 1}],
    "capabilities": [ABSENT, None, [], {}, {"tools": []}, {"tools": True}, {"tools": None}]
    + [{"tools": {"listChanged": None}}, {"tools": {"listChanged": "yes"}}]
    + [{"tools": {}, "prompts": None}, {"tools": {}, "resources": []}, {"tools": {}, "logging": []}]
    + [{"tools": {}, "logging": None}, {"tools": {}, "experimental": []}],
    "instructions": [None, 5],
}
OTHER_LISTS: dict[str, tuple[str, Any]] = {
    "prompts-fail": ("prompts", "ERROR"),
    "resources-fail": ("resources", "ERROR"),
    "prompts-unknown": ("prompts", "UNKNOWN"),
    "resources-unknown": ("resources", "UNKNOWN"),
    "prompt-arguments-null": ("prompts", {"prompts": [{"name": "review", "arguments": None}]}),
    "prompt-argument-twice": ("prompts", {"prompts": [{"name": "review", "arguments": [{"name": "a"}] * 2}]}),
    "resource-without-scheme": ("resources", {"resources": [{"name": "catalogue", "uri": "catalogue.md"}]}),
    "resource-null-field": ("resources", {"resources": [{"name": "a", "uri": "docs://a", "mimeType": None}]}),
    "prompts-null": ("prompts", {"prompts": None}),
    "prompt-unnamed": ("prompts", {"prompts": [{"description": "Reviews a book."}]}),
    "prompt-null-field": ("prompts", {"prompts": [{"name": "review", "description": None}]}),
    "resource-without-uri": ("resources", {"resources": [{"name": "catalogue"}]}),
}


def server(case: str, is_alone: bool = False, **script: Any) -> Case:
    return Case(f"server/{case}", [Server(script=script)], is_alone=is_alone)


def cases() -> Iterator[Case]:
    for key, values in HELLOS.items():
        for value in values:
            yield server(f"{key}={spelt(value)}", hello={key: value})
    for fault in "crash banner answers-notification stray-response one-version late-noise blank-lines".split():
        yield server(fault, fault=fault)
    # A client that cannot read the answer waits for another, and holds up the turn.
    for fault in ("not-utf8", "no-jsonrpc", "null-error", "extra-member", "string-id", "batch", "byte-order-mark"):
        yield server(fault, is_alone=True, fault=fault)
    for fault in ("healthy", "crash", "no-content-type", "text-content-type"):
        yield server(f"http-{fault}", http="streamable", fault=fault)
    for fault in ("batch", "extra-member", "null-error", "no-jsonrpc", "not-utf8", "string-id"):
        yield server(f"http-{fault}", is_alone=True, http="streamable", fault=fault)
    yield server("http-answers-notification", http="streamable", fault="answers-notification")
    for label, eras in {"only-2026": ["new"], "both-eras": ["old", "new"]}.items():
        yield server(label, eras=eras)
        yield server(f"http-{label}", eras=eras, http="streamable")
    for seconds in (34, 55):
        yield Case(f"server/starts-in-{seconds}s", [Server(script={"nap": seconds})], is_alone=True, is_slow=True)
    yield server("sse", http="sse")
    yield Case("server/sse-called-http", [Server(script={"http": "sse"}, is_called_http=True)])
    yield server("tools-fail", results={"tools/list": "ERROR"})
    for label, (kind, result) in OTHER_LISTS.items():
        yield server(label, hello={"capabilities": {"tools": {}, kind: {}}}, results={f"{kind}/list": result})
    templates = {"resources/list": {"resources": []}, "resources/templates/list": "ERROR"}
    yield server("templates-fail", hello={"capabilities": {"tools": {}, "resources": {}}}, results=templates)
    yield Case("server/two-pages", [Server(page={"nextCursor": "b"}, later=[tool()])])
    yield Case("server/empty-cursor", [Server(page={"nextCursor": ""}, later=[tool()])])
    loop = {"results": {"tools/list b": {"tools": [], "nextCursor": "b"}}}
    yield Case("server/cursor-loop", [Server(page={"nextCursor": "b"}, script=loop)], is_alone=True)
    # Some clients judge a list otherwise under 2026-07-28.
    tools: Json = {
        "bad-header": tool(inputSchema=holding(PARAMETERS["bad-header"])),
        "output-array": tool(outputSchema={"type": "array", "items": root()}),
        "property-true": tool(inputSchema=holding(True)),
        "input-empty": tool(inputSchema={}),
        "annotations-null": tool(annotations=None),
    }
    for label, declared in tools.items():
        yield Case(f"server/2026-{label}", [Server([declared], {"eras": ["old", "new"]})])
        yield Case(f"server/http-2026-{label}", [Server([declared], {"eras": ["old", "new"], "http": "streamable"})])
