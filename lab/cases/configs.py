"""Configs: each trap that a rule speaks of, and each key of an entry with each type of value."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from ..clients import Client, Codex, OpenCode
from .case import ABSENT, Case, Json, Server
from .schemas import spelt

# In an entry, PROGRAM stands for the case's server and URL for its address.
HTTP = {"http": "streamable"}
VALUES: list[Any] = ["a", 30000, True, None, ["a"], {"a": "a"}]
# The keys that each client reads, by transport.
LOCAL_KEYS = {
    "claude-code": "args env type timeout alwaysLoad cwd disabled",
    "codex": "args env cwd enabled required timeout startup_timeout_ms tool_timeout_sec env_vars "
    "include exclude default_tools_approval_mode tools name",
    "gemini-cli": "args env cwd type timeout trust description include exclude",
    "copilot-cli": "args env cwd type timeout include disabled",
    "opencode": "env cwd enabled timeout args",
}
REMOTE_KEYS = {
    "claude-code": "url headers oauth headersHelper",
    "codex": "headers env_http_headers scopes oauth oauth_resource",
    "gemini-cli": "url headers oauth",
    "copilot-cli": "url headers oauth",
    "opencode": "headers oauth",
}
# A case's id has the usual name for a key, so that it is the same for every client.
OWN_KEYS = {
    "codex": {
        "headers": "http_headers",
        "timeout": "startup_timeout_sec",
        "include": "enabled_tools",
        "exclude": "disabled_tools",
    },
    "gemini-cli": {"include": "includeTools", "exclude": "excludeTools"},
    "copilot-cli": {"include": "tools"},
    "opencode": {"env": "environment"},
}
# These are of the right type, and would change what the server offers or whether it is reached.
MEANINGFUL = [("cwd", "a"), ("include", ["a"]), ("headersHelper", "a")]


def own_key(client: Client, key: str) -> str:
    return OWN_KEYS.get(client.name, {}).get(key, key)


def entry(case: str, members: Any, script: Json | None = None, name: str | None = None) -> Case:
    return Case(f"entry/{case}", [Server(entry=members, script=script or {}, name=name)])


def typed_values(client: Client) -> Iterator[Case]:
    # TOML has no null.
    values = [value for value in VALUES if value is not None or not isinstance(client, Codex)]
    for keys, script in ((LOCAL_KEYS, {}), (REMOTE_KEYS, HTTP)):
        for key in keys[client.name].split():
            for value in values:
                if (key, value) not in MEANINGFUL:
                    yield entry(f"{key}={spelt(value)}", {own_key(client, key): value}, script)
            if key in ("include", "exclude", "env_vars"):
                yield entry(f"{key}=[5]", {own_key(client, key): [5]})
    for value in values[1:5]:
        yield entry(f"variable={spelt(value)}", {own_key(client, "env"): {"V": value}})
        yield entry(f"header={spelt(value)}", {own_key(client, "headers"): {"X-Branch": value}}, HTTP)
        yield entry(f"argument={spelt(value)}", launch(client, "PROGRAM", value))
    for value in ("30000", 30000.5, 0, -1):
        yield entry(f"timeout={spelt(value)}", {own_key(client, "timeout"): value})
    start_limit = "startup_timeout_ms" if isinstance(client, Codex) else "timeout"
    yield entry("timeout=45", {start_limit: 45}, {"nap": 1})
    yield entry("timeout=2000-starts-in-4s", {start_limit: 2000}, {"nap": 4})
    if client.name == "opencode":
        yield entry("timeout.startup=2000-starts-in-4s", {"timeout": {"startup": 2000}}, {"nap": 4})
    patient = Server(entry={start_limit: 60000}, script={"nap": 34})
    yield Case("entry/timeout=60000-starts-in-34s", [patient], is_alone=True, is_slow=True)
    yield entry("url-with-wrong-env", {own_key(client, "env"): {"V": 5}}, HTTP)
    yield entry("url-with-wrong-timeout", {own_key(client, "timeout"): "a"}, HTTP)
    yield entry("command-with-wrong-headers", {own_key(client, "headers"): {"X-Branch": 5}})


def launch(client: Client, program: Any, *args: Any) -> Json:
    return {"command": [program, *args]} if isinstance(client, OpenCode) else {"command": program, "args": list(args)}


def transports(client: Client) -> Iterator[Case]:
    for kind in (ABSENT, "stdio", "local", "STDIO", "http", "command", ""):
        yield entry(f"command-with-type={kind}", {"type": kind})
    for kind in (ABSENT, "http", "HTTP", "streamable-http", "streamableHttp", "streamable_http", "remote", "stdio"):
        yield entry(f"url-with-type={kind}", {"type": kind}, HTTP)
    yield entry("command-with-type=remote", {"type": "remote"})
    yield entry("url-with-type=local", {"type": "local"}, HTTP)
    yield entry("url-with-type=sse", {"type": "sse"}, HTTP)
    yield entry("sse-without-type", {"type": ABSENT}, {"http": "sse"})
    for key in ("httpUrl", "serverUrl"):
        yield entry(key, {"url": ABSENT, key: "URL"}, HTTP)
    for kind in (ABSENT, "http", "stdio"):
        spelling = {"http": "remote", "stdio": "local"}.get(kind, kind) if isinstance(client, OpenCode) else kind
        yield entry(f"command-and-url-with-type={kind}", launch(client, "PROGRAM") | {"type": spelling}, HTTP)
    yield entry("url-empty", {"url": ""}, HTTP)
    yield entry("command-and-empty-url", {"url": ""})
    yield entry("url-and-empty-command", {"command": [""] if isinstance(client, OpenCode) else ""}, HTTP)
    yield entry("url-between-spaces", {"url": " URL "}, HTTP)
    yield entry("url-without-scheme", {"url": "docs.example/mcp"}, HTTP)
    yield entry("transport-key", {"transport": "http"}, HTTP)
    for key, value in {"env": {"V": "a"}, "args": ["a"], "cwd": "sub", "env_vars": ["LAB_VALUE"]}.items():
        yield entry(f"url-with-{key}", {own_key(client, key): value}, HTTP)
    yield entry("url-with-empty-args", {"args": []}, HTTP)
    yield entry("url-with-bearer_token", {"bearer_token": "local"}, HTTP)
    yield entry("command-with-headers", {"headers": {"A": "a"}})
    if isinstance(client, Codex):
        for key, member in [("bearer_token_env_var", "LAB_VALUE"), ("http_headers", {"A": "a"}), ("scopes", ["a"])]:
            yield entry(f"command-with-{key}", {key: member})
        yield entry("command-with-env_http_headers", {"env_http_headers": {"A": "LAB_VALUE"}})
        yield entry("command-with-oauth_resource", {"oauth_resource": "https://docs.example"})
        yield entry("env_vars-unset", {"env_vars": ["LAB_UNSET"]})
        yield entry("env_http_headers-unset", {"env_http_headers": {"A": "LAB_UNSET"}}, HTTP)


def entries(client: Client) -> Iterator[Case]:
    yield entry("plain", {})
    yield entry("unknown-key", {"colour": "green"})
    yield entry("string", "PROGRAM")
    if not isinstance(client, Codex):
        yield Case("entry/null", [Server(entry=None)], is_alone=True)
    yield entry("no-command", {"command": ABSENT})
    yield entry("command-empty", launch(client, ""))
    yield entry("command-number", {"command": 5})
    yield entry("command-other-shape", {"command": "PROGRAM" if isinstance(client, OpenCode) else ["PROGRAM"]})
    yield entry("arguments-in-command", launch(client, "PROGRAM --stdio"))
    interpreter = launch(client, "python3")
    yield entry("interpreter-with-args", interpreter | {"args": ["../bin/PROGRAM.py"]})
    if not isinstance(client, OpenCode):
        # Without its script the interpreter never answers, which holds up the turn.
        without_script = Server(entry=interpreter | {"args": "../bin/PROGRAM.py"})
        yield Case("entry/interpreter-with-args-string", [without_script], is_alone=True)
    yield entry("other-env-key", {"env" if isinstance(client, OpenCode) else "environment": {"V": "east"}})
    yield entry("cwd", {"cwd": "sub"})
    yield entry("cwd-missing", {"cwd": "nowhere"})
    yield entry("enabled-false", {"enabled": False})
    yield entry("tilde-in-arguments", launch(client, "PROGRAM", "~/shelf"))
    yield entry("tilde-in-script", launch(client, "python3", "~/../bin/PROGRAM.py"))
    if client.name == "claude-code":
        yield entry("project-dir-in-command", launch(client, "${CLAUDE_PROJECT_DIR}/../bin/PROGRAM"))
        yield entry("project-dir-with-default", launch(client, "${CLAUDE_PROJECT_DIR:-.}/../bin/PROGRAM"))
    yield entry("tilde-in-command", launch(client, "~/../bin/PROGRAM"))
    variables = ["${LAB_VALUE}", "$LAB_VALUE", "${env:LAB_VALUE}", "{env:LAB_VALUE}", "${LAB_UNSET:-east}"]
    for text in [*variables, "${LAB_UNSET}", "${CLAUDE_PROJECT_DIR}", "${workspaceFolder}"]:
        yield entry(f"expands-{text}", launch(client, "PROGRAM", text) | {own_key(client, "env"): {"V": text}})
    names = ["Town Library", "town.hall", "@town/hall", "town:hall", "bücher", "town+hall", ""]
    for name in [*names, "workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"]:
        yield entry(f"named-{name}", {}, name=name)


def file(case: str, edit: Callable[[str, Client], str]) -> Case:
    return Case(f"file/{case}", [Server()], edit=edit, is_alone=True)


def with_member(toml: str, member: str, depth: int = 1) -> Callable[[str, Client], str]:
    """Adds a member to the whole file, or at depth 2 to its servers."""

    def edit(text: str, client: Client) -> str:
        if isinstance(client, Codex):
            return f"{toml}\n{text}" if depth == 1 else f"{text}{toml}\n"
        *before, after = text.split("{", depth)
        return "{".join([*before, f"\n {member}{after}"])

    return edit


def files(client: Client) -> Iterator[Case]:
    yield file("comment", with_member("# A note.", "// A note."))
    yield file("byte-order-mark", lambda text, _: "\ufeff" + text)
    yield file("wrong-root-key", lambda text, client: text.replace(client.root, "servers", 1))
    yield file("unknown-root-key", with_member('colour = "green"', '"colour": "green",'))
    yield file("entry-remark", with_member('_comment = "See the wiki."', '"_comment": "See the wiki.",', 2))
    yield file("cut-off", lambda text, _: text.rstrip()[:-1])
    if isinstance(client, Codex):
        return
    yield file("block-comment", with_member("", "/* A note. */"))
    yield file("trailing-comma", lambda text, _: text[:-1].rstrip() + ",\n}")
    yield file("no-root-key", lambda text, client: json.dumps(json.loads(text)[client.root]))
    yield file(
        "servers-as-list", lambda text, client: json.dumps({client.root: [*json.loads(text)[client.root].values()]})
    )
    yield file("repeated-key", lambda text, _: text.replace('"command":', '"command": "x", "command":'))


def cases(client: Client) -> list[Case]:
    return [*entries(client), *transports(client), *typed_values(client), *files(client)]
