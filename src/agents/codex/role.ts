// codex as a role: its own sandbox with no way to ask for more, and nothing of the user's or the repository's that runs.
import { MCP_NAME } from "../launch";
import type { LaunchSpec } from "../provider";

const PROFILE = "shepherd-role";
const CLOSED_FEATURES = [
  "apps",
  "browser_use",
  "computer_use",
  "goals",
  "hooks",
  "image_generation",
  "memories",
  "multi_agent",
  "plugins",
];

/** codex merges these with the user's settings, so each of their MCP servers is switched off by name. */
export function roleSettings(spec: LaunchSpec, ownServers: string[]): Record<string, unknown> {
  const { role, cwd, headerFile } = spec;
  const closed = [...CLOSED_FEATURES, ...(role === "none" ? ["shell_tool", "view_image"] : [])];
  // A command that one of the user's rules allows leaves the sandbox, unless that sandbox also denies a read.
  const filesystem = { ":root": "read", [headerFile]: "deny", ...(role === "edit" && { [cwd]: "write" }) };
  return {
    approval_policy: "never",
    default_permissions: spec.roleIsConfined ? ":danger-full-access" : PROFILE,
    permissions: { [PROFILE]: { filesystem } },
    features: {
      ...Object.fromEntries(closed.map((name) => [name, false])),
      code_mode: {
        // Otherwise the model has to search for our tools.
        direct_only_tool_namespaces: [`mcp__${MCP_NAME}`],
        // These reach the user's other conversations.
        excluded_tool_namespaces: ["codex_tui", "mcp__codex_tui"],
      },
    },
    agents: { enabled: false },
    mcp_servers: Object.fromEntries(ownServers.map((name) => [name, { enabled: false }])),
    notify: [],
    web_search: "disabled",
    // The checkout's AGENTS.md and skills are part of what is being judged.
    project_doc_max_bytes: 0,
    skills: { include_instructions: false },
  };
}
