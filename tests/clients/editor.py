"""Drives `mcp-muster lsp` with pygls, a real client: editor.py BINARY. Run in a project whose server logs to `log`."""

import asyncio
import sys
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import TextDocument

client = LanguageClient("test", "1")
published = {}


@client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
def on_diagnostics(params):
    published[params.uri].put_nowait(params.diagnostics)


@client.feature(types.WINDOW_SHOW_MESSAGE)
def on_message(params):
    print(params.message)


class Buffer:
    def __init__(self, name, text):
        self.document = TextDocument(Path(name).absolute().as_uri(), text)
        self.id = types.TextDocumentIdentifier(self.document.uri)
        published[self.id.uri] = asyncio.Queue()
        item = types.TextDocumentItem(self.id.uri, "json", 1, text)
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    async def diagnostics(self):
        return {each.code: each for each in await asyncio.wait_for(published[self.id.uri].get(), 60)}

    def covered(self, diagnostic):
        start, end = (self.document.offset_at_position(at) for at in (diagnostic.range.start, diagnostic.range.end))
        line = self.document.lines[diagnostic.range.start.line].encode("utf-16-le")
        assert start < end
        return line[2 * diagnostic.range.start.character : 2 * diagnostic.range.end.character].decode("utf-16-le")

    def type(self, text):
        self.document = TextDocument(self.id.uri, text)
        change = types.TextDocumentContentChangeWholeDocument(text)
        versioned = types.VersionedTextDocumentIdentifier(uri=self.id.uri, version=2)
        client.text_document_did_change(types.DidChangeTextDocumentParams(versioned, [change]))

    async def hover(self, position):
        return (await client.text_document_hover_async(types.HoverParams(self.id, position))).contents.value

    async def fix(self, diagnostic):
        context = types.CodeActionContext([diagnostic], only=[types.CodeActionKind.QuickFix])
        [action] = await client.text_document_code_action_async(
            types.CodeActionParams(self.id, diagnostic.range, context)
        )
        for edit in reversed(action.edit.changes[self.id.uri]):
            self.document.apply_change(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
        self.type(self.document.source)
        return await self.diagnostics()


async def main():
    await client.start_io(sys.argv[1], "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.initialized(types.InitializedParams())

    unsaved = Buffer("é 😀/.cursor/mcp.json", '{"mcpServers": {\r\n"😀": {"url": "http://docs.invalid/mcp"}}}')
    plain = (await unsaved.diagnostics())["security.untrusted-remote"]
    assert unsaved.covered(plain) == '"http://docs.invalid/mcp"', unsaved.covered(plain)
    assert "What to do" in await unsaved.hover(plain.range.start)
    assert not await unsaved.fix(plain) and "https://docs.invalid" in unsaved.document.source
    unsaved.type('{"mcpServers": {')
    assert list(await unsaved.diagnostics()) == ["config.syntax"]

    tools = Buffer("tools.json", Path("served.json").read_text())
    assert tools.covered((await tools.diagnostics())["schema.array-without-items"]) == '"tags"'
    for name, text in (("package.json", '{"name": "x"}'), ("list.json", '[{"name": "a.b"}]'), ("half.json", "{")):
        assert not await Buffer(name, text).diagnostics()

    policy = Buffer(".mcp-muster/policy.json", '{"offlin": [], "rules": {"regex.lookaround": "off"}}')
    slip = (await policy.diagnostics())[None]
    assert policy.covered(slip) == '"offlin"'
    assert not await policy.fix(slip)
    assert "never starts" in await policy.hover(types.Position(0, 4))
    assert "**regex.lookaround**" in await policy.hover(types.Position(0, 30))
    policy.type('{"ignore": [{"rule": "regex.*", "reason": "For now.", "expires": "2020-01-01"}]}')
    assert any("expired" in each.message for each in (await policy.diagnostics()).values())

    config = Buffer(".mcp.json", Path(".mcp.json").read_text())
    assert not await config.diagnostics() and not Path("log").exists()
    summary = await client.workspace_execute_command_async(
        types.ExecuteCommandParams("mcp-muster.checkLive", [config.id.uri])
    )
    assert config.covered((await config.diagnostics())["schema.array-without-items"]) == '"docs"' and summary
    client.text_document_did_close(types.DidCloseTextDocumentParams(config.id))
    assert not await config.diagnostics()

    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


asyncio.run(main())
