"""A server on the official Python SDK, of whichever version is installed. With a port it speaks HTTP."""

import sys

try:
    from mcp.server.mcpserver import MCPServer as Server

    modern = True
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server

    modern = False

port = {"port": int(sys.argv[1])} if len(sys.argv) > 1 else {}
server = Server("sdk") if modern else Server("sdk", **port)


@server.tool()
def count_words(text: str) -> int:
    """Counts the words in the given text."""
    return len(text.split())


server.run("streamable-http" if port else "stdio", **(port if modern else {}))
