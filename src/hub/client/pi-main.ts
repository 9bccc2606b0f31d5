// The Pi extension. It is bundled for Node, and runs inside Pi.
import { brief } from "./briefing";
import { inboxDir } from "./local-files";
import { findRepoRoot, readLinkState } from "./marker";
import { PROCEDURE } from "./prose";

interface TurnAdditions {
  systemPrompt?: string;
  message?: { customType: string; content: string; display: boolean };
}

type BeforeTurn = (event: { systemPrompt?: string }, context?: { cwd?: string }) => Promise<TurnAdditions | undefined>;

const beforeTurn: BeforeTurn = async (event, context) => {
  const cwd = context?.cwd ?? process.cwd();
  const additions: TurnAdditions = {};
  // Pi drops an MCP server's instructions.
  if ((await readLinkState(findRepoRoot(cwd))).kind === "linked") {
    additions.systemPrompt = `${event.systemPrompt ?? ""}\n\n${PROCEDURE}`.trimStart();
  }
  const { text, settle } = await brief({
    inbox: inboxDir(),
    cwd,
    asker: { pid: process.pid, depth: 1, folders: [cwd] },
    edits: [],
    remindsToLink: true,
    takesMail: true,
  });
  if (text) additions.message = { customType: "shepherd-inbox", content: text, display: true };
  settle(true);
  return additions.systemPrompt || additions.message ? additions : undefined;
};

export default function shepherdInbox(pi: { on(event: "before_agent_start", handler: BeforeTurn): void }): void {
  if (!process.env.SHEPHERD_SESSION_ID)
    pi.on("before_agent_start", (event, context) => beforeTurn(event, context).catch(() => undefined));
}
