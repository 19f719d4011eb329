// Starts `riddle-lsp`, which does all the work.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function start() {
  const command = vscode.workspace.getConfiguration("riddle").get("server.path", "riddle-lsp");
  const documentSelector = [
    { scheme: "file", language: "riddle" },
    { scheme: "untitled", language: "riddle" },
    { scheme: "file", pattern: "**/Clue.toml" },
  ];
  client = new LanguageClient("riddle", "Riddle", { command }, { documentSelector });
  try {
    await client.start();
  } catch (error) {
    vscode.window.showErrorMessage(
      `Cannot start ${command}: ${error instanceof Error ? error.message : error}. Install it, or set riddle.server.path.`,
    );
  }
}

/** @returns {Promise<void>} */
async function stop() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(vscode.commands.registerCommand("riddle.restartServer", () => stop().then(start)));
  return start();
};

exports.deactivate = stop;
