import { z } from "zod";
import { Fault } from "../base/errors";
import { readTextFile } from "../base/files";
import { parseToml } from "../base/toml";
import { claude } from "./claude/claude";
import { codex } from "./codex/codex";
import { declarationSchema, declaredProvider } from "./declared/declared";
import type { AgentProvider } from "./provider";

export const builtInProviders: ReadonlyMap<string, AgentProvider> = new Map([
  [claude.id, claude],
  [codex.id, codex],
]);

const fileSchema = z.record(z.string(), declarationSchema);

/** The built-in providers, then those that the file declares. The file need not exist. */
export function loadProviders(agentsTomlPath: string): Map<string, AgentProvider> {
  const providers = new Map(builtInProviders);
  const declared = parseToml(fileSchema, readTextFile(agentsTomlPath) ?? "", agentsTomlPath);
  for (const [id, agent] of Object.entries(declared)) {
    if (providers.has(id) || !/^[a-z][a-z0-9_-]*$/.test(id)) {
      const cure = providers.has(id) ? "is built in; choose another name" : "use lower-case letters, digits, - and _";
      throw new Fault(400, "invalid_input", `${agentsTomlPath}: ${id}: ${cure}`);
    }
    providers.set(id, declaredProvider(id, agent));
  }
  return providers;
}
