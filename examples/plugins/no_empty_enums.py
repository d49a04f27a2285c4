#!/usr/bin/env python3
"""A plugin: no enum may be empty or offer an empty string. Try it with `mcp-muster plugin test`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

DATA_KEYWORDS = {"default", "const", "enum", "examples"}


def empty_enums(value: Any, pointer: str, keys_are_names: bool = False) -> Iterator[str]:
    if isinstance(value, list):
        for index, inner in enumerate(value):
            yield from empty_enums(inner, f"{pointer}/{index}")
    elif isinstance(value, dict):
        for key, inner in value.items():
            below = f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}"
            if keys_are_names or key not in DATA_KEYWORDS:
                yield from empty_enums(inner, below, not keys_are_names and key in ("properties", "$defs"))
            elif key == "enum" and isinstance(inner, list) and (not inner or "" in inner):
                yield below


request = json.load(sys.stdin.buffer)
if request["version"] != 1:
    sys.exit("this plugin speaks version 1")
findings = [
    {
        "rule": "example.no-empty-enums",
        "severity": "warning",
        "message": "This enum is empty, or offers an empty string.",
        "help": "List the values, and make the parameter optional if it may be left out.",
        "item": {"kind": "tool", "name": tool["name"]},
        "pointer": pointer,
    }
    for tool in request["server"]["tools"]
    if isinstance(tool, dict) and isinstance(tool.get("name"), str)
    for pointer in empty_enums(tool.get("inputSchema"), "/inputSchema")
]
json.dump({"findings": findings}, sys.stdout)
