// Starts `varsmith lsp`, which does all the work.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

// By name, since the languages' ids depend on which other extensions are installed.
const FILES = ["**/*.{tfvars,tf,tofu,json,yaml,yml,env}", "**/.env", "**/.env.*"];

let client;

exports.activate = async () => {
  const settings = workspace.getConfiguration("varsmith");
  const engine = settings.get("engine");
  const server = { command: settings.get("path"), args: engine === "auto" ? ["lsp"] : ["lsp", "--engine", engine] };
  const documentSelector = FILES.map((pattern) => ({ scheme: "file", pattern }));
  client = new LanguageClient("varsmith", "Varsmith", server, { documentSelector });
  await client.start();
};

exports.deactivate = () => client?.dispose();
