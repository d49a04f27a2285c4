// Lists each server of a config with an official TypeScript client, and posts the tools to the stand-in model API.
import { readFileSync } from "node:fs";

const [sdk, config] = process.argv.slice(2);
const paths = sdk.endsWith("/sdk")
  ? ["index", "stdio", "sse", "streamableHttp"].map((name) => `${sdk}/client/${name}.js`)
  : [sdk, `${sdk}/stdio`];
const { Client, StdioClientTransport, SSEClientTransport, StreamableHTTPClientTransport } = Object.assign(
  {},
  ...(await Promise.all(paths.map((path) => import(path)))),
);

// Stands in for a person at a browser. The lab's authorization server lets everyone in at once.
function visitor() {
  const saved = {};
  const redirectUrl = "http://127.0.0.1:1/callback";
  return {
    saved,
    redirectUrl,
    clientMetadata: { client_name: "lab", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
    async redirectToAuthorization(url) {
      const answer = await fetch(url, { redirect: "manual" });
      saved.code = new URL(answer.headers.get("location")).searchParams.get("code");
    },
  };
}

async function connect(entry, authProvider) {
  const client = new Client({ name: "lab", version: "1" });
  const Remote = entry.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  const transport = entry.url ? new Remote(new URL(entry.url), { authProvider }) : new StdioClientTransport(entry);
  try {
    await client.connect(transport, { timeout: 20000 });
    return client;
  } catch (failure) {
    if (!authProvider.saved.code || authProvider.saved.tokens) throw failure;
    await transport.finishAuth(authProvider.saved.code);
    return connect(entry, authProvider);
  }
}

async function list(entry) {
  const client = await connect(entry, visitor());
  const tools = [];
  let cursor;
  for (let pages = 0; pages < 100; pages++) {
    const page = await client.listTools(cursor === undefined ? undefined : { cursor }, { timeout: 20000 });
    tools.push(...page.tools);
    cursor = page.nextCursor;
    if (cursor === undefined) return tools;
  }
  throw new Error("the list does not end");
}

const servers = Object.entries(JSON.parse(readFileSync(config, "utf8")).mcpServers);
const lists = await Promise.all(servers.map(([, entry]) => list(entry).catch(() => [])));
const tools = servers.flatMap(([server], index) =>
  lists[index].map((tool) => ({ name: `${server}__${tool.name}`, description: tool.description, input_schema: tool.inputSchema })),
);
await fetch(`${process.env.LAB_MODEL_API}/v1/messages`, { method: "POST", body: JSON.stringify({ tools }) });
process.exit(0);
