// `shepherd hub`. This is in the bundle of every command, so all that is heavy is loaded by a computed path.
import { Argument, type Command, Option } from "commander";
import { packageRoot } from "../base/bundles";
import { textArgument } from "../base/cli/arguments";
import type { Register } from "../base/cli/cli";
import { usage } from "../base/cli/exit";
import { note, table, timeText, writeText } from "../base/cli/output";
import { toFault } from "../base/errors";
import type { Board } from "./board-wire";
import { connectHub, registerDirectory } from "./directory-commands";
import type { ClientKind } from "./hooks/install";

const CHAT_LINES = 10;

async function runLoneHub(_: unknown, { args }: Command): Promise<void> {
  // As the default command, this also gets a mistyped name of another.
  if (args[0]) throw usage(`There is no command "${args[0]}". \`shepherd hub --help\` lists them.`);
  const { startLoneHub }: typeof import("./standalone") = await import(`${packageRoot}/src/hub/standalone.ts`);
  // Exit 1 whatever the cause: the other codes speak of a server's answer.
  const hub = await startLoneHub(process.env).catch((cause: unknown) =>
    Promise.reject(new Error(toFault(cause).message, { cause })),
  );
  const ended = new Promise((resolve) => ["SIGINT", "SIGTERM"].map((signal) => process.once(signal, resolve)));
  writeText(`The hub is listening on ${hub.url}`);
  if (!process.env.TEAM_TOKEN) note("TEAM_TOKEN is not set. `shepherd hub tokens create` makes a token for agents.");
  await ended;
  await hub.stop();
}

function boardText({ agents, tasks, announcements }: Board): string {
  const live = agents.filter((agent) => agent.presence === "live");
  const claims = tasks.filter((task) => task.status === "active");
  const chat = announcements
    .slice(0, CHAT_LINES)
    .reverse()
    .map((message) => {
      const to = message.targetAgentName ?? message.targetMemberName ?? (message.toAdmin ? "admin" : "everyone");
      return [timeText(message.createdAt), message.repo, message.fromAgentName, to, message.body];
    });
  return [
    table(
      ["AGENT", "HUMAN", "PROGRAM", "REPO", "BRANCH"],
      live.map((one) => [one.name, one.human, one.program, one.repo, one.branch]),
      "No agent is live.",
    ),
    table(
      ["CLAIMED BY", "REPO", "PATHS", "INTENT"],
      claims.map((one) => [one.agentName, one.repo, one.pathGlobs.join(" "), one.intent]),
      "No claims.",
    ),
    table(["TIME", "REPO", "FROM", "TO", "MESSAGE"], chat, "No messages."),
  ].join("\n\n");
}

const registerHooks: Register = (hub, cli) => {
  const hooks = hub.command("hooks").description("Put the inbox hook into agents' settings, or take it out");
  const command = (
    name: string,
    description: string,
    action: "installHook" | "removeHook",
    words: [string, string],
  ): Command =>
    hooks
      .command(name)
      .description(description)
      .addArgument(
        new Argument("[clients...]", "by default, all that have a settings folder").choices([
          "claude",
          "codex",
          "cursor",
          "pi",
        ]),
      )
      .action(async (named: ClientKind[]) => {
        const install: typeof import("./hooks/install") = await import(`${packageRoot}/src/hub/hooks/install.ts`);
        const { done, failures } = await install.forClients(named, install[action]);
        cli.print({ hooks: done }, () =>
          table(
            ["CLIENT", "FILE", "HOOK"],
            done.map((one) => [one.client, one.path, words[Number(one.changed)]]),
            failures.length > 0 ? "" : "No agent's settings folder was found.",
          ),
        );
        if (failures.length > 0) throw new Error(failures.join("\n"));
      });
  command("install", "Install the hook now, in place of any earlier one", "installHook", [
    "already there",
    "installed",
  ]);
  command("remove", "Remove the hook, and keep it from being installed again", "removeHook", ["not there", "removed"]);
};

export const registerHub: Register = (program, cli) => {
  const hub = program
    .commandsGroup("Coordination:")
    .command("hub")
    .summary("Run the coordination hub alone, or manage a hub")
    .description(
      "Run the hub alone (HUB_PORT, HUB_HOST, TEAM_TOKEN, ALLOWED_WORKSPACE, DATABASE_URL). The subcommands talk to HUB_URL if it is set, else to this account's running `shepherd hub`, else to the server's own hub.",
    )
    .addOption(new Option("--workspace <slug>", "for the subcommands (default: the token's own, or the hub's default)"))
    .helpCommand(false);
  hub
    .command("serve", { isDefault: true })
    .description("Run the hub alone; the default")
    .allowExcessArguments()
    .action(runLoneHub);

  hub
    .command("board")
    .description("Show who is live, their claims and the latest messages")
    .action(async () => {
      const board = await (await connectHub(hub, cli, "coordinate")).inWorkspace<Board>("GET /landscape");
      cli.print(board, () => boardText(board));
    });

  hub
    .command("say")
    .description("Send a message to all agents, or to the first one that it names with @")
    .argument("<message>", "the text; - reads it from stdin")
    .option("--to <agent>", "the one agent to send it to")
    .option("--repo <name>", "only to the agents of this repository")
    .action(async (message: string, { to, repo }: { to?: string; repo?: string }) => {
      const body = { body: await textArgument(message, "message"), targetAgentName: to, repo };
      const sent = await (await connectHub(hub, cli, "coordinate")).inWorkspace("POST /announce", body);
      cli.print(sent, () => "Sent.");
    });

  registerDirectory(hub, cli);
  registerHooks(hub, cli);
};
