"""Lets the official conformance suite drive mcp-muster: `conformance_client.py BINARY URL`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

binary, url = sys.argv[1:]
context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
with tempfile.TemporaryDirectory() as folder:
    policy = {}
    if "client_secret" in context:
        # A user names the issuer. Here it has a new port on each run, so it is looked up first.
        parts = urlsplit(url)
        with urlopen(f"http://{parts.netloc}/.well-known/oauth-protected-resource{parts.path}") as answer:
            issuer = json.load(answer)["authorization_servers"][0]
        client = {"clientId": context["client_id"], "clientSecret": context["client_secret"]}
        policy = {"auth": {"*": {"url": url, "issuer": issuer, **client}}}
    Path(folder, "policy.json").write_text(json.dumps(policy))
    command = [binary, "check", url, "--policy", "policy.json", "--fail-on", "never", "--verbose"]
    sys.exit(subprocess.run(command, cwd=folder, check=False).returncode)
