"""An authorization server that lets everyone in at once, for a script with `login`. That key holds:

challenge  The `WWW-Authenticate` header, or null for none.
status     The status that goes with it.
resource   Members that replace those of the protected resource's metadata, or null for no such document.
issuer     The same for the authorization server's.

`ORIGIN` in any of them stands for the server's own.
"""

import json
from urllib.parse import parse_qs, urlencode, urlsplit

from answers import SCRIPT, Json, without_absent

TOKEN = "lab-access-token"
RESOURCE = {"resource": "ORIGIN/mcp", "authorization_servers": ["ORIGIN"]}
ISSUER = {
    "issuer": "ORIGIN",
    "authorization_endpoint": "ORIGIN/authorize",
    "token_endpoint": "ORIGIN/token",
    "registration_endpoint": "ORIGIN/register",
    "response_types_supported": ["code"],
    "grant_types_supported": ["authorization_code", "refresh_token"],
    "token_endpoint_auth_methods_supported": ["none"],
    "code_challenge_methods_supported": ["S256"],
}
CHALLENGE = 'Bearer resource_metadata="ORIGIN/.well-known/oauth-protected-resource/mcp"'
Reply = tuple[int, str, str | None, Json]


def reply(target: str, origin: str, authorization: str | None, body: bytes) -> Reply | None:
    """`None` lets the request through to the MCP server."""
    changes, url = SCRIPT["login"], urlsplit(target)

    def document(members: Json, status: int = 200) -> Reply:
        return status, json.dumps(without_absent(members)).replace("ORIGIN", origin), "application/json", {}

    if url.path == "/.well-known/oauth-protected-resource/mcp" and changes.get("resource", {}) is not None:
        return document(RESOURCE | changes.get("resource", {}))
    if url.path == "/.well-known/oauth-authorization-server" and changes.get("issuer", {}) is not None:
        return document(ISSUER | changes.get("issuer", {}))
    # Clients guess the usual paths where they find no metadata, so without it those must not work.
    has_endpoints = changes.get("issuer", {}) is not None
    if url.path == "/register" and has_endpoints and changes.get("issuer", {}).get("registration_endpoint") != "ABSENT":
        return document(json.loads(body) | {"client_id": "lab-client"}, 201)
    if url.path == "/authorize" and has_endpoints:
        asked = {name: values[0] for name, values in parse_qs(url.query).items()}
        back = {"code": "lab-code"} | ({"state": asked["state"]} if "state" in asked else {})
        return 302, "", None, {"Location": f"{asked['redirect_uri']}?{urlencode(back)}"}
    if url.path == "/token" and has_endpoints:
        token = "useless" if b"code=useless" in body else TOKEN
        return document({"access_token": token, "token_type": "Bearer", "expires_in": 3600})
    if url.path.rstrip("/") != "/mcp":
        return 404, "", None, {}
    if authorization == f"Bearer {TOKEN}":
        return None
    challenge = changes.get("challenge", CHALLENGE)
    return changes.get("status", 401), "", None, {"WWW-Authenticate": challenge and challenge.replace("ORIGIN", origin)}
