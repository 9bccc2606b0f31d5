// What codex takes with it into a sandbox.
import { join } from "node:path";
import { stringify } from "smol-toml";
import { z } from "zod";
import { readTextFile } from "../../base/files";
import { parseToml } from "../../base/toml";
import { type Env, pickVariables } from "../program";
import type { PrivateHome } from "../provider";
import { codexHome } from "./home";

const OWN_VARIABLE = /^(OPENAI_(API_KEY|BASE_URL|ORGANIZATION|PROJECT)|CODEX_API_KEY)$/;
const READ_ONLY = ["AGENTS.md", "AGENTS.override.md", "agents", "hooks.json", "prompts", "rules", "skills"];
const LOGIN_KEYS = ["auth_mode", "OPENAI_API_KEY", "tokens", "last_refresh"];

const providerSchema = z.looseObject({
  base_url: z.string().optional(),
  env_key: z.string().optional(),
  env_http_headers: z.record(z.string(), z.string()).optional(),
  requires_openai_auth: z.boolean().optional(),
});
const configSchema = z.looseObject({
  model_provider: z.string().optional(),
  model_providers: z.record(z.string(), providerSchema).optional(),
  openai_base_url: z.string().optional(),
  hooks: z.looseObject({ state: z.record(z.string(), z.unknown()).optional() }).optional(),
});

export function confineCodex(home: string, userEnv: Env): PrivateHome {
  const own = codexHome(userEnv);
  const path = join(own, "config.toml");
  const config = parseToml(configSchema, readTextFile(path) ?? "", path);
  const name = config.model_provider ?? "openai";
  const provider = config.model_providers?.[name];
  const named = [provider?.env_key, ...Object.values(provider?.env_http_headers ?? {})];
  const endpoint = provider ? provider.base_url : (config.openai_base_url ?? userEnv.OPENAI_BASE_URL);
  // codex remembers a reviewed hook by the path of its file.
  const reviewed = Object.entries(config.hooks?.state ?? {}).map(([key, value]) => [
    key.replace(own, () => home),
    value,
  ]);
  const copy = {
    ...config,
    // These hold the credentials of other services, or tell of other repositories.
    mcp_servers: undefined,
    shell_environment_policy: undefined,
    projects: undefined,
    model_providers: provider && { [name]: provider },
    hooks: config.hooks && { ...config.hooks, state: Object.fromEntries(reviewed) },
    check_for_update_on_startup: false,
  };
  return {
    env: pickVariables(userEnv, (variable) => OWN_VARIABLE.test(variable) || named.includes(variable)),
    files: { "config.toml": stringify(copy) },
    readOnly: READ_ONLY.map((each) => join(own, each)),
    alias: ".codex",
    login: { original: join(own, "auth.json"), keys: LOGIN_KEYS },
    endpoints: endpoint ? [endpoint] : [],
    hosts: [
      ...(endpoint ? [] : ["api.openai.com", "chatgpt.com"]),
      ...(!provider || provider.requires_openai_auth ? ["auth.openai.com"] : []),
    ],
    probe: ["--version"],
  };
}
