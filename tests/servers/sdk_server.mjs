// A server on the official TypeScript SDK: `1`, `2` or `2-modern-only`, and a port for HTTP.
import { createServer } from "node:http";
import { z } from "zod";

const [flavour, port] = process.argv.slice(2);
const { McpServer, createMcpHandler } = await import(
  flavour === "1" ? "@modelcontextprotocol/sdk/server/mcp.js" : "@modelcontextprotocol/server"
);

function build() {
  const server = new McpServer({ name: "sdk", version: "1.0.0" });
  const shape = { text: z.string() };
  const inputSchema = flavour === "1" ? shape : z.object(shape);
  server.registerTool("count_words", { description: "Counts the words in the given text.", inputSchema }, () => ({
    content: [],
  }));
  return server;
}

const options = flavour === "2-modern-only" ? { legacy: "reject" } : {};
if (flavour === "1") {
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await build().connect(new StdioServerTransport());
} else if (port) {
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  createServer(toNodeHandler(createMcpHandler(build, options))).listen(Number(port), "127.0.0.1");
} else {
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  serveStdio(build, options);
}
