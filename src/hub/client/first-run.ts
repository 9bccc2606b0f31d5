// In a repository that is neither linked nor declined, asks the user once, at the first edit.
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { dirtyPaths } from "./change-report";
import type { RepositoryLink } from "./repository-link";

const CHECK_EVERY_MS = 30_000;
const ANSWER_TIMEOUT_MS = 10 * 60_000;
/** No slug can be this. */
const NEVER = "No — don't ask again";

/** Resolves to whether the user linked the repository. Any answer but a listed choice records nothing. */
export async function askAtFirstEdit(server: Server, link: RepositoryLink, heartbeatMs: number): Promise<boolean> {
  const { root } = link;
  const isOpen = (): boolean => link.state.kind === "unanswered";
  if (!root || !isOpen() || !server.getClientCapabilities()?.elicitation) return false;
  const before = new Set(await dirtyPaths(root));
  let choices: string[] = [];
  while (choices.length === 0) {
    await Bun.sleep(Math.min(CHECK_EVERY_MS, heartbeatMs));
    await link.refresh();
    if (!isOpen()) return false;
    if ((await dirtyPaths(root))?.some((path) => !before.has(path))) choices = await link.choices().catch(() => []);
  }
  const { action, content } = await server.elicitInput(
    {
      message: "Coordinate this repo with Shepherd?",
      requestedSchema: {
        type: "object",
        properties: { decision: { type: "string", title: "Workspace", enum: [...choices, NEVER] } },
        required: ["decision"],
      },
    },
    { timeout: ANSWER_TIMEOUT_MS },
  );
  const decision = action === "accept" && isOpen() ? String(content?.decision) : "";
  if (decision === NEVER) await link.decline();
  else if (choices.includes(decision)) await link.link(decision);
  return choices.includes(decision);
}
