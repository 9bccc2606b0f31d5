import { rm } from "node:fs/promises";
import type { Herd } from "../herd";
import { agentEnvironment } from "../sessions/environment";
import type { SessionRecord } from "../sessions/record";
import { namesIn, removeTree } from "../worktree/disk";
import { withdrawLogin } from "./agent-home";
import { blockedFile } from "./blocked";
import { homeDir } from "./confine";

/** Once a session's sandboxes have ended for good. Its agent's home stays, with the conversation. */
export async function releaseSandbox(herd: Herd, { id, sandboxProfile }: SessionRecord): Promise<void> {
  if (sandboxProfile === "trusted") return;
  if (namesIn(herd.path(id, "logins")).length > 0) {
    for (const provider of herd.providers().values())
      withdrawLogin(herd.path(id), provider, agentEnvironment(herd.context));
  }
  await Promise.all([homeDir(herd.path(id)), herd.path(id, "network")].map(removeTree));
  await rm(blockedFile(herd, id), { force: true });
}
