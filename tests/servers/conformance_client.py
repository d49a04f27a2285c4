"""Lets the official conformance suite drive mcp-muster: `conformance_client.py BINARY URL`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

# The suite expects this very id, and never fetches it.
CLIENT_DOCUMENT = "https://conformance-test.local/client-metadata.json"

binary, url = sys.argv[1:]
scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))


def log_in(folder, env):
    """Plays the person at the browser. The suite's authorization server lets everyone in at once."""
    command = [binary, "login", url, "--no-browser", "--verbose"]
    if "client_id" in context:
        command += ["--client-id", context["client_id"], "--client-secret", context["client_secret"]]
    else:
        command += ["--client-metadata-url", CLIENT_DOCUMENT]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as login:
        for line in login.stdout:
            if line.startswith("http"):
                urlopen(line.strip()).close()
    return login.returncode


with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as state:
    policy, env = {}, os.environ | {"XDG_STATE_HOME": state}
    if scenario == "auth/client-credentials-basic":
        # A user names the issuer. Here it has a new port on each run, so it is looked up first.
        parts = urlsplit(url)
        with urlopen(f"http://{parts.netloc}/.well-known/oauth-protected-resource{parts.path}") as answer:
            issuer = json.load(answer)["authorization_servers"][0]
        client = {"clientId": context["client_id"], "clientSecret": context["client_secret"]}
        policy = {"auth": {"*": {"url": url, "issuer": issuer, **client}}}
    elif scenario.startswith("auth/") and (code := log_in(folder, env)):
        sys.exit(code)
    Path(folder, "policy.json").write_text(json.dumps(policy))
    command = [binary, "check", url, "--policy", "policy.json", "--fail-on", "never", "--verbose"]
    sys.exit(subprocess.run(command, cwd=folder, env=env, check=False).returncode)
