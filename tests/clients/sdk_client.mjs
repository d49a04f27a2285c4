// The official client: lists the tools, calls one that answers at once and one that reports progress, and prints what it saw.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [echo, command, ...args] = process.argv.slice(2);
const Remote = command.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
const client = new Client({ name: "test", version: "1" });
await client.connect(command.startsWith("http") ? new Remote(new URL(command)) : new StdioClientTransport({ command, args }));
const { tools } = await client.listTools();
const echoed = await client.callTool({ name: echo, arguments: { message: "héllo" } });
const refused = await client.callTool({ name: echo, arguments: {} }).catch(() => ({ isError: true }));
let progress = 0;
await client.callTool({ name: "trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } }, undefined, { onprogress: () => progress++ });
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), echoed: echoed.content[0].text, refused: refused.isError, progress }));
await client.close();
