import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const command: string = workspace.getConfiguration("mcp-muster").get("path", "mcp-muster");
  const gateFiles = workspace.createFileSystemWatcher("**/.mcp-muster/*.json");
  client = new LanguageClient(
    "mcp-muster",
    { command, args: ["lsp"] },
    {
      // The server decides which of these files are its business.
      documentSelector: [{ scheme: "file", pattern: "**/*.{json,jsonc,jsonl,toml,yaml,yml}" }],
      synchronize: { fileEvents: gateFiles },
      middleware: {
        executeCommand: (name, args, next) =>
          workspace.isTrusted ? next(name, args) : window.showWarningMessage("Trust this workspace before starting its servers."),
      },
    },
  );
  context.subscriptions.push(
    gateFiles,
    commands.registerTextEditorCommand("mcp-muster.checkThisConfig", (editor): void => {
      void commands.executeCommand("mcp-muster.checkLive", editor.document.uri.toString());
    }),
  );
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
