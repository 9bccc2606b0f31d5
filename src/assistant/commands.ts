import { resolve } from "node:path";
import type { Command } from "commander";
import { REPO_FLAG, repoArgument } from "../base/cli/arguments";
import type { Cli, Register } from "../base/cli/cli";
import { followEvents } from "../base/cli/follow";
import { table, timeText } from "../base/cli/output";
import type { AssistantApi } from "./feature";
import type { Action, Chat } from "./wire";

const SESSION = ["<session>", "a designation such as TASK-07, or an id"] as const;

export const registerAssistant: Register = (program, cli) => {
  program
    .commandsGroup("From elsewhere:")
    .command("mcp")
    .description("Serve the operator tools to an agent, over MCP on stdio")
    .action(async () => (await import("./tools/stdio")).serveStdio(cli));

  registerChat(program.command("assistant").description("Talk to the Assistant, and approve its actions"), cli);

  program
    .command("capture")
    .description("Write the Capture extension to a folder that Chromium can load")
    .argument("<folder>", "a new or empty folder, or an earlier copy")
    .action(async (folder: string) => {
      const path = resolve(folder);
      await (await import("./capture/write")).writeExtension(path);
      const steps = `Load ${path} at chrome://extensions, with Developer mode on and "Load unpacked".\nIts options need a token: shepherd tokens create capture --scope submit`;
      cli.print({ path }, () => steps);
    });

  registerBrowser(program.command("browser").description("See and end the sessions' use of the Shared Browser"), cli);
};

const actionLine = ({ id, tool, input }: Action): string => `${id} ${tool} ${JSON.stringify(input)}`;

function chatText({ messages, actions }: Chat): string {
  const lines = messages.map(({ role, text, error }) =>
    role === "user" ? `> ${text}${error ? `\n${error}` : ""}` : text,
  );
  const asking = actions.filter((action) => action.state === "asking");
  const asks = asking.map((action) => `Waits for \`shepherd assistant approve\` or \`deny\`: ${actionLine(action)}`);
  return [...lines, ...asks].join("\n\n") || "Nothing has been said yet.";
}

function registerChat(assistant: Command, cli: Cli): void {
  const connect = () => cli.connect<AssistantApi>("full");
  assistant
    .command("show", { isDefault: true })
    .description("Print the conversation")
    .action(async () => {
      const chat = await (await connect()).api.call("GET /api/assistant");
      cli.print(chat, () => chatText(chat));
    });
  assistant
    .command("ask")
    .description("Send a message, and print the answer")
    .argument("<text...>", "the message, or - for stdin")
    .option("--session <session>", "the session that it is about")
    .action(async (words: string[], { session }: { session?: string }) => {
      const connection = await connect();
      const text = words.join(" ") === "-" ? await Bun.stdin.text() : words.join(" ");
      await connection.api.call("POST /api/assistant/messages", { body: { text, desig: session } });
      const chat = await followEvents(connection, async () => {
        const seen = await connection.api.call("GET /api/assistant");
        return seen.working ? undefined : seen;
      });
      const asked = chat.messages.findLastIndex((message) => message.role === "user" && message.text === text);
      const error = chat.messages[asked]?.error ?? undefined;
      const answer = { ...chat, messages: chat.messages.slice(asked + 1), error };
      cli.print(answer, () => error ?? chatText(answer));
      if (error) process.exitCode = 8;
    });
  assistant
    .command("log")
    .description("List the Assistant's actions")
    .action(async () => {
      const actions = await (await connect()).api.call("GET /api/assistant/actions");
      const rows = actions.map((it) => [it.id, timeText(it.at), it.state, it.tool, JSON.stringify(it.input), it.error]);
      cli.print(actions, () => table(["ID", "TIME", "STATE", "TOOL", "ARGUMENTS", "ERROR"], rows, "No action yet."));
    });
  for (const [name, description, told] of [
    ["approve", "Carry out an action that waits", "Done."],
    ["deny", "Refuse an action that waits", "Denied."],
  ] as const) {
    assistant
      .command(name)
      .description(description)
      .argument("<id>", "the action's id")
      .action(async (id: string) => {
        const input = { params: { id }, body: { approve: name === "approve" } };
        cli.print(await (await connect()).api.call("POST /api/assistant/actions/:id", input), () => told);
      });
  }
  assistant
    .command("stop")
    .description("End the Assistant's turn")
    .action(async () => cli.print(await (await connect()).api.call("POST /api/assistant/interrupt"), () => "Stopped."));
  assistant
    .command("reset")
    .description("Start a new conversation")
    .action(async () => cli.print(await (await connect()).api.call("DELETE /api/assistant"), () => "Started anew."));
}

function registerBrowser(browser: Command, cli: Cli): void {
  const connect = () => cli.connect<AssistantApi>("full");
  browser
    .command("status", { isDefault: true })
    .description("List the sessions that may use a repository's browser")
    .option(...REPO_FLAG)
    .action(async ({ repo }: { repo?: string }) => {
      const query = { repo: await repoArgument(repo) };
      const status = await (await connect()).api.call("GET /api/browser", { query });
      const rows = status.sessions.map(({ id, desig, connections, revoked }) => {
        return [
          desig,
          revoked ? "revoked" : "allowed",
          connections,
          status.logins.find((login) => login.id === id)?.url,
        ];
      });
      const off = "The Shared Browser is off. Turn it on: shepherd repo-config set sharedBrowserEnabled true";
      cli.print(status, () =>
        status.enabled ? table(["SESSION", "ACCESS", "CONNECTIONS", "NEEDS LOGIN"], rows, "No session.") : off,
      );
    });
  for (const [name, description, told] of [
    ["revoke", "Close a session's connections to the browser, and refuse new ones", "can no longer"],
    ["allow", "Let a revoked session use the browser again", "can again"],
  ] as const) {
    browser
      .command(name)
      .description(description)
      .argument(...SESSION)
      .action(async (id: string) => {
        const input = { params: { id }, body: { revoked: name === "revoke" } };
        const result = await (await connect()).api.call("PUT /api/sessions/:id/browser", input);
        cli.print(result, () => `${id} ${told} use the browser.`);
      });
  }
}
