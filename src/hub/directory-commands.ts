// The commands for workspaces, members and tokens, and how any `shepherd hub` command finds its hub.
import { Argument, type Command } from "commander";
import type { ApiClient } from "../base/api-client";
import type { Cli, Register } from "../base/cli/cli";
import { Connection } from "../base/cli/connection";
import { usage } from "../base/cli/exit";
import { note, table, timeText } from "../base/cli/output";
import { tokenTarget } from "../base/cli/target";
import type { Member, Token, Workspace } from "./board-wire";

type Send = <T>(key: string, body?: object) => Promise<T>;

async function findHub(cli: Cli, need: "coordinate" | "owner"): Promise<{ api: ApiClient<unknown>; prefix: string }> {
  const { env } = process;
  const namesServer = cli.flags.url ?? cli.flags.profile;
  const [{ readLoneHub }, { isRunning }] = await Promise.all([import("./lone-hub-file"), import("./client/ancestry")]);
  // An agent of the herd never acts as the operator merely because it runs on the operator's account.
  const lone = namesServer || env.SHEPHERD_SESSION_ID ? null : readLoneHub(env);
  const wanted = namesServer
    ? undefined
    : env.HUB_URL?.trim().replace(/\/+$/, "").replace("//localhost", "//127.0.0.1");
  if (lone && isRunning(lone.process) && (wanted || lone.url) === lone.url) {
    return { api: new Connection(tokenTarget(lone.url, "local", lone.operatorToken)).api, prefix: "" };
  }
  if (!wanted) return { api: (await cli.connect(need)).api, prefix: "/hub" };
  const { url, token } = await (await import("./client/config")).readHubAddress(env);
  return { api: new Connection(tokenTarget(url, "env", token)).api, prefix: "" };
}

export async function connectHub(
  hub: Command,
  cli: Cli,
  need: "coordinate" | "owner",
): Promise<{ send: Send; inWorkspace: Send }> {
  const { api, prefix } = await findHub(cli, need);
  const call = api.call as <T>(key: string, input: { body?: object }) => Promise<T>;
  const below =
    (path: string): Send =>
    (key, body) =>
      call(key.replace(" ", ` ${prefix}${path}`), { body });
  const { workspace } = hub.opts<{ workspace?: string }>();
  return { send: below(""), inWorkspace: below(workspace ? `/workspaces/${part(workspace)}` : "/workspace") };
}

/** One segment of a path. */
function part(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw usage(`"${name}" is not a name.`);
  return encodeURIComponent(name);
}

const registerWorkspaces: Register = (hub, cli) => {
  const workspaces = hub.command("workspaces").description("Manage workspaces, which see nothing of each other");
  workspaces
    .command("list")
    .description("List the workspaces")
    .action(async () => {
      const result = await (await connectHub(hub, cli, "owner")).send<{ workspaces: Workspace[] }>("GET /workspaces");
      cli.print(result, () =>
        table(
          ["SLUG", "NAME", "ROLE"],
          result.workspaces.map((one) => [one.slug, one.name, one.role]),
        ),
      );
    });
  workspaces
    .command("create")
    .description("Create a workspace")
    .argument("<name>")
    .action(async (name: string) => {
      const created = await (await connectHub(hub, cli, "owner")).send<Workspace>("POST /workspaces", { name });
      cli.print(created, () => `Created the workspace ${created.slug}.`);
    });
  workspaces
    .command("delete")
    .description("Delete a workspace, with its members, tokens, claims and messages")
    .argument("<slug>")
    .requiredOption("--yes", "confirm; this cannot be undone")
    .action(async (slug: string) => {
      cli.print(
        await (await connectHub(hub, cli, "owner")).send(`DELETE /workspaces/${part(slug)}`),
        () => `Deleted ${slug}.`,
      );
    });
};

const registerMembers: Register = (hub, cli) => {
  const send: Send = async (key, body) => (await connectHub(hub, cli, "owner")).inWorkspace(key, body);
  const members = hub.command("members").description("Manage the people of a workspace");
  members
    .command("list")
    .description("List the members")
    .action(async () => {
      const result = await send<{ members: Member[] }>("GET /members");
      const rows = result.members.map((one) => [
        one.displayName,
        one.isOwner ? "owner" : one.role,
        one.githubLogin,
        one.email,
        one.accountId,
      ]);
      cli.print(result, () => table(["NAME", "ROLE", "GITHUB", "EMAIL", "ACCOUNT"], rows));
    });
  members
    .command("add")
    .description("Add a member")
    .argument("<name>")
    .option("--admin", "let them manage members and tokens; the first admin is the owner")
    .option("--github <login>", "their GitHub login, after which their agents are named")
    .option("--email <address>", "another name by which agents can write to them")
    .option("--account <id>", "their account in another workspace")
    .action(async (displayName: string, flags: { admin?: true; github?: string; email?: string; account?: string }) => {
      const { admin, github: githubLogin, email, account: accountId } = flags;
      const member = await send<Member>("POST /members", {
        displayName,
        githubLogin,
        email,
        accountId,
        role: admin && "admin",
      });
      cli.print(
        member,
        () => `Added ${member.displayName}. \`shepherd hub tokens create --member\` makes their token.`,
      );
    });
  members
    .command("role")
    .description("Change a member's role")
    .argument("<name>")
    .addArgument(new Argument("<role>").choices(["member", "admin", "owner"]))
    .action(async (name: string, role: string) => {
      const result =
        role === "owner"
          ? send("POST /transfer-ownership", { accountId: name })
          : send(`PATCH /members/${part(name)}/role`, { role });
      cli.print(await result, () => `${name} is now ${role}.`);
    });
  members
    .command("remove")
    .description("Remove a member, and revoke their tokens")
    .argument("<name>")
    .action(async (name: string) => {
      const result = await send<{ tokensRevoked: number }>(`DELETE /members/${part(name)}`);
      cli.print(result, () => `Removed ${name}. Tokens revoked: ${result.tokensRevoked}.`);
    });
};

const registerTokens: Register = (hub, cli) => {
  const tokens = hub
    .command("tokens")
    .description("Manage the tokens with which agents and people reach the hub")
    .option("--all-workspaces", "tokens that are good in every workspace of their member");
  const isUnbound = (): boolean => tokens.opts().allWorkspaces === true;
  const send: Send = async (key, body) =>
    (await connectHub(hub, cli, "owner"))[isUnbound() ? "send" : "inWorkspace"](key, body);
  tokens
    .command("list")
    .description("List the tokens")
    .action(async () => {
      const result = await send<{ tokens: Token[] }>("GET /tokens");
      const rows = result.tokens.map((one) => [
        one.id,
        one.name,
        one.accountId,
        timeText(one.createdAt),
        timeText(one.lastUsedAt),
      ]);
      cli.print(result, () => table(["ID", "NAME", "ACCOUNT", "CREATED", "LAST USED"], rows));
    });
  tokens
    .command("create")
    .description("Mint a token, which is shown only now")
    .argument("[name]", "what it is for")
    .option("--member <name>", "the member whom it speaks for; with --all-workspaces, their account")
    .action(async (name: string | undefined, { member }: { member?: string }) => {
      const minted = await send<{ token: string }>("POST /tokens", { name, accountId: member });
      cli.print(minted, () => minted.token);
      if (!cli.printsJson) note("Give it to shepherd-mcp as SHEPHERD_HUB_TOKEN. It is not shown again.");
    });
  tokens
    .command("revoke")
    .description("Revoke a token at once")
    .argument("<id>")
    .action(async (id: string) => {
      cli.print(await send(`DELETE /tokens/${part(id)}`), () => "Revoked.");
    });
};

export const registerDirectory: Register = (hub, cli) => {
  for (const register of [registerWorkspaces, registerMembers, registerTokens]) register(hub, cli);
};
