"""Lists each server of a config with the official Python client, and posts the tools to the stand-in model API."""

import asyncio
import json
import os
import sys
import urllib.request
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.auth import OAuthClientProvider
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientInformationFull, OAuthClientMetadata, OAuthToken


class Visitor:
    """Stands in for a person at a browser. The lab's authorization server lets everyone in at once."""

    tokens: OAuthToken | None = None
    client: OAuthClientInformationFull | None = None

    async def get_tokens(self) -> OAuthToken | None:
        return self.tokens

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self.client = client_info

    async def visit(self, url: str) -> None:
        async with httpx2.AsyncClient() as browser:
            self.back = httpx2.URL((await browser.get(url)).headers["location"]).params

    async def come_back(self) -> AuthorizationCodeResult:
        return AuthorizationCodeResult(code=self.back["code"], state=self.back.get("state"))


def with_login(url: str) -> Any:
    visitor = Visitor()
    metadata = OAuthClientMetadata.model_validate({"redirect_uris": ["http://127.0.0.1:1/callback"]})
    auth = OAuthClientProvider(url, metadata, visitor, visitor.visit, visitor.come_back)
    return streamable_http_client(url, http_client=httpx2.AsyncClient(auth=auth, timeout=20))


async def list_tools(server: str, entry: dict[str, Any]) -> list[dict[str, Any]]:
    if "url" not in entry:
        place: Any = StdioServerParameters(command=entry["command"], args=entry["args"], env=entry.get("env"))
    elif entry.get("login"):
        place = with_login(entry["url"])
    else:
        place = sse_client(entry["url"]) if entry["type"] == "sse" else entry["url"]
    tools, cursor = [], None
    async with Client(place, read_timeout_seconds=20) as client:
        for _ in range(100):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                name = f"{server}__{tool.name}"
                tools.append({"name": name, "description": tool.description, "input_schema": tool.input_schema})
            cursor = page.next_cursor
            if cursor is None:
                return tools
    raise RuntimeError("the list does not end")


async def main() -> None:
    servers = json.loads(Path(sys.argv[1]).read_text())["mcpServers"]
    lists = await asyncio.gather(*(list_tools(name, entry) for name, entry in servers.items()), return_exceptions=True)
    tools = [tool for listed in lists if isinstance(listed, list) for tool in listed]
    urllib.request.urlopen(f"{os.environ['LAB_MODEL_API']}/v1/messages", json.dumps({"tools": tools}).encode())


asyncio.run(main())
