#!/usr/bin/env python3
"""A plugin: every parameter must say what type it has. Try it with `mcp-muster plugin test`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

TYPING_KEYWORDS = {"type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"}


def untyped(schema: Any, pointer: str) -> Iterator[tuple[str, str]]:
    """Declarations arrive raw, so anything may stand where a schema should."""
    if not isinstance(schema, dict):
        return
    properties = schema.get("properties")
    for name, inner in properties.items() if isinstance(properties, dict) else ():
        below = f"{pointer}/properties/{name.replace('~', '~0').replace('/', '~1')}"
        if inner is True or (isinstance(inner, dict) and not TYPING_KEYWORDS & inner.keys()):
            yield name, below
        yield from untyped(inner, below)
    yield from untyped(schema.get("items"), f"{pointer}/items")


request = json.load(sys.stdin.buffer)
if request["version"] != 1:
    sys.exit("this plugin speaks version 1")
findings = [
    {
        "rule": "example.strict-typing",
        "severity": "error",
        "message": f"Parameter {json.dumps(name)} has no type.",
        "help": 'Add "type".',
        "item": {"kind": "tool", "name": tool["name"]},
        "pointer": pointer,
    }
    for tool in request["server"]["tools"]
    if isinstance(tool, dict) and isinstance(tool.get("name"), str)
    for name, pointer in untyped(tool.get("inputSchema"), "/inputSchema")
]
json.dump({"findings": findings}, sys.stdout)
