// claude as a role: a fixed set of tools, and of the user's settings only what it takes to reach the model.
import type { Env } from "../program";
import type { RoleTools } from "../provider";
import { userSettings } from "./home";

const READ = ["Read", "Grep", "Glob", "Bash"];
const TOOLS = { none: [], read: READ, edit: [...READ, "Edit", "Write"] };
const ACCESS_SETTINGS = [
  "apiKeyHelper",
  "awsAuthRefresh",
  "awsCredentialExport",
  "env",
  "forceLoginMethod",
  "forceLoginOrgUUID",
  "gcpAuthRefresh",
  "model",
  "modelOverrides",
];

/** With no rule for Bash, `dontAsk` runs the commands that claude knows to be read-only, and refuses all others. */
export function roleArguments(tools: RoleTools): string[] {
  const closed = ["--strict-mcp-config", "--setting-sources", "", "--disable-slash-commands"];
  return ["--permission-mode", "dontAsk", "--tools", TOOLS[tools].join(","), ...closed];
}

export function roleSettings(tools: RoleTools, env: Env, allow: string[]): object {
  const own = userSettings(env);
  return {
    ...Object.fromEntries(ACCESS_SETTINGS.map((key) => [key, own[key]])),
    disableAllHooks: true,
    autoMemoryEnabled: false,
    permissions: {
      allow: tools === "edit" ? [...allow, "Edit(./**)"] : allow,
      deny: Object(own.permissions).deny,
      disableAutoMode: "disable",
    },
  };
}
