// An MCP server behind the official SDK's authorization server: `sdk_login_server.mjs PORT`.
// Everyone is let in at once. A refresh token is good for one use, and POST /expire ends every access token.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const origin = new URL(`http://127.0.0.1:${process.argv[2]}`);
const resource = new URL("/mcp", origin);
const lifetime = Number(process.env.LIFETIME);
const [expiries, refreshTokens] = [new Map(), new Set()];

function issue(grant) {
  const [access_token, refresh_token] = [randomUUID(), randomUUID()];
  expiries.set(access_token, Date.now() / 1000 + lifetime);
  refreshTokens.add(refresh_token);
  appendFileSync("tokens.log", `${grant} ${access_token} ${refresh_token}\n`);
  return { access_token, refresh_token, token_type: "bearer", expires_in: lifetime };
}

class Provider extends DemoInMemoryAuthProvider {
  async exchangeAuthorizationCode(...request) {
    await super.exchangeAuthorizationCode(...request);
    return issue("code");
  }
  async exchangeRefreshToken(_client, token, _scopes, wanted) {
    if (wanted?.href !== resource.href || !refreshTokens.delete(token)) throw new InvalidGrantError("Unknown token");
    return issue("refresh");
  }
  async verifyAccessToken(token) {
    if (!expiries.has(token)) throw new InvalidTokenError("Unknown token");
    return { token, clientId: "any", scopes: [], expiresAt: expiries.get(token) };
  }
  async revokeToken(_client, { token }) {
    if (refreshTokens.delete(token)) appendFileSync("tokens.log", "revoked\n");
  }
}

const provider = new Provider((wanted) => wanted?.href === resource.href);
const app = createMcpExpressApp();
app.use(mcpAuthRouter({ provider, issuerUrl: origin, resourceServerUrl: resource }));
app.post("/expire", (_, response) => response.json(expiries.clear() ?? {}));
const guard = requireBearerAuth({ verifier: provider, resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(resource) });
app.all("/mcp", guard, async (request, response) => {
  const server = new McpServer({ name: "sdk", version: "1.0.0" });
  server.registerTool("count_loans", { description: "Counts the loans of the current reader." }, () => ({ content: [] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
app.listen(Number(origin.port), "127.0.0.1");
