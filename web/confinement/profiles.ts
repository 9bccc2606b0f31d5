import type { SandboxProfile } from "../../src/herd/wire";

export const PROFILES: Record<SandboxProfile, { label: string; meaning: string }> = {
  trusted: { label: "Trusted", meaning: "No sandbox: the agent can reach all that your account can." },
  standard: { label: "Standard", meaning: "The agent is confined to its worktree. The network is open." },
  autonomous: {
    label: "Autonomous",
    meaning: "The agent is confined to its worktree, and reaches allowed hosts only.",
  },
};
