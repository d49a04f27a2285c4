#!/usr/bin/env python3
"""A lending library's MCP server, with a few instructive faults. Standard library only."""

import json
import sys
from typing import Any

TOOLS: list[dict[str, Any]] = [
    {
        "name": "find_books",
        "description": "Finds books by title, author or subject, and returns their shelf marks.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "Words to look for."},
                # Valid JSON Schema, but OpenAI refuses every request over it.
                "subjects": {"type": "array", "description": "Subjects that must all apply."},
            },
            "required": ["query"],
        },
        "annotations": {"readOnlyHint": True},
    },
    {
        # MCP allows the dot. Model APIs do not.
        "name": "loans.renew",
        "description": "Renews a reader's loan for another three weeks.",
        "inputSchema": {
            "type": "object",
            "properties": {"loan": {"type": "string", "description": "The loan's number."}},
            "required": ["loan"],
        },
        "annotations": {"readOnlyHint": False, "destructiveHint": False},
    },
    {
        "name": "get_info",
        # Too little for a model to know that this is about opening hours.
        "description": "Gets the info.",
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": True},
    },
]


def answer(method: str) -> dict[str, Any]:
    if method == "initialize":
        hello = {"name": "library", "version": "1.0.0"}
        capabilities: dict[str, Any] = {"tools": {}}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": capabilities, "serverInfo": hello}}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call":
        return {"result": {"content": [{"type": "text", "text": "This is only a demo."}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message and "method" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer(message["method"])}), flush=True)
