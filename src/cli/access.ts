import { type Command, Option } from "commander";
import { textArgument } from "../base/cli/arguments";
import type { Cli, Register } from "../base/cli/cli";
import { usage } from "../base/cli/exit";
import { note, table, timeText } from "../base/cli/output";
import { configPath, saveProfile } from "../base/cli/profiles";
import { findDestination, tokenTarget } from "../base/cli/target";
import { errorCode, Fault } from "../base/errors";
import type { Scope } from "../base/routes";
import type { Api } from "../server/api";

export const registerAccess: Register = (program, cli) => {
  program
    .commandsGroup("Access:")
    .command("login")
    .summary("Check a token and store it in a profile")
    .description("Check a token and store it in a profile. On the server's own account no login is needed.")
    .requiredOption("--token <token>", "the token; - reads it from stdin, which keeps it out of your history")
    .action((options: { token: string }) => login(cli, options.token));

  registerTokens(program.command("tokens").description("Manage access tokens, on the server's own account"), cli);

  program
    .command("password")
    .summary("Set a new password for the HUD")
    .description("Set a new password for the HUD, and log every browser out. Works on the server's own account.")
    .argument("[-]", "read the password from stdin; without this, a random one is printed")
    .action(async (argument?: string) => {
      if (argument !== undefined && argument !== "-") throw usage("A password is read only from stdin: pass -.");
      const password = argument && (await textArgument(argument, "password"));
      const { api } = await cli.connect<Api>("owner");
      const result = await api.call("POST /api/password", { body: { password } });
      cli.print(result, () => (result.password ? `Password: ${result.password}` : "The password is changed."));
    });
};

async function login(cli: Cli, argument: string): Promise<void> {
  const token = (await textArgument(argument, "token")).trim();
  const { url, isExplicit, profileName, profile } = await findDestination(cli.flags, process.env);
  const { api } = cli.connectTo<Api>(tokenTarget(url, "profile", token), "read");
  await api.call("GET /api/me").catch((error: unknown) => {
    // A hub token is valid, though it may not read.
    if (errorCode(error) !== "insufficient_scope") throw error;
  });
  await saveProfile(process.env, profileName, { ...profile, ...(isExplicit && { url }), token });
  const config = configPath(process.env);
  cli.print({ ok: true, profile: profileName, url, config }, () => `Logged in to ${url} as profile "${profileName}".`);
}

function registerTokens(tokens: Command, cli: Cli): void {
  tokens
    .command("list")
    .description("List the access tokens")
    .action(async () => {
      const { api } = await cli.connect<Api>("owner");
      const { tokens: entries } = await api.call("GET /api/access-tokens");
      const rows = entries.map(({ id, name, scope, hint, lastUsedAt, expiresAt }) => [
        id,
        name,
        scope,
        `…${hint}`,
        timeText(lastUsedAt),
        timeText(expiresAt),
      ]);
      cli.print(entries, () => table(["ID", "NAME", "SCOPE", "TOKEN", "LAST USED", "EXPIRES"], rows, "no tokens"));
    });

  const scopes = ["read", "submit", "full", "coordinate"];
  tokens
    .command("create")
    .description("Mint a token, which is shown only once")
    .argument("<name>", "what the token is for")
    .addOption(new Option("--scope <scope>", "what it may do").choices(scopes).default("full"))
    .addOption(new Option("--expires <days>", "its life in days; unlimited without this").choices(["30", "90", "365"]))
    .action(async (name: string, { scope, expires }: { scope: Scope; expires?: string }) => {
      const { api } = await cli.connect<Api>("owner");
      const expiresInDays = expires ? (Number(expires) as 30 | 90 | 365) : null;
      const minted = await api.call("POST /api/access-tokens", { body: { name, scope, expiresInDays } });
      cli.print(minted, () => minted.token);
      if (!cli.printsJson) note("Copy it now: it is not shown again.");
    });

  tokens
    .command("revoke")
    .description("Revoke a token and close its sockets")
    .argument("<token>", "its id or name")
    .action(async (wanted: string) => {
      const { api } = await cli.connect<Api>("owner");
      const { tokens: entries } = await api.call("GET /api/access-tokens");
      const [entry, ...others] = entries.filter(({ id, name }) => id === wanted || name === wanted);
      if (!entry)
        throw new Fault(404, "token_not_found", `There is no token "${wanted}". See \`shepherd tokens list\`.`);
      if (others.length > 0)
        throw usage(`Several tokens are named "${wanted}". Give an id from \`shepherd tokens list\`.`);
      await api.call("DELETE /api/access-tokens/:id", { params: { id: entry.id } });
      cli.print({ ok: true, id: entry.id }, () => `revoked ${entry.name}`);
    });
}
