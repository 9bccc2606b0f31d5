// Starting a dev server on the operator's word.
import { closeSync, openSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome } from "../../base/files";
import { inBackground } from "../../base/log";
import { shellQuote } from "../../base/programs";
import { stripControls } from "../../base/text";
import { sessionCell } from "../../herd/confinement/cells";
import { confineProgram } from "../../herd/confinement/confine";
import type { Herd } from "../../herd/herd";
import { resume } from "../../herd/sessions/resume";
import { addSteer } from "../../herd/outbox/steers";
import { agentEnvironment } from "../../herd/sessions/environment";
import type { LiveSession } from "../../herd/sessions/live";
import { SESSION_MARKER } from "../../herd/sessions/terminal";
import { scratchVariables } from "../cleanup/scratch";
import { previewStartCommand, previewStartScript } from "../settings";
import { sessionPort } from "./choice";

const LOG_TAIL_BYTES = 4000;
const SOURCE = "preview";
const REQUEST =
  "The operator wants to see a live preview. Start this project's dev server in the background, on the port in $PORT, and leave it running.";

const running = new WeakSet<LiveSession>();

export function logTail(herd: Herd, id: string): Promise<string> {
  const file = Bun.file(herd.path(id, "preview.log"));
  return file
    .slice(Math.max(0, file.size - LOG_TAIL_BYTES))
    .text()
    .then(stripControls, () => "");
}

export function isStarting(session: LiveSession): boolean {
  return running.has(session);
}

/** Runs the repository's script or command under the session's profile; without either, asks the agent. */
export async function startDevServer(herd: Herd, session: LiveSession): Promise<"command" | "agent"> {
  const { settings } = herd.context;
  const { repoPath, worktreePath } = session.record;
  const script = settings.get(previewStartScript, repoPath);
  const command = script
    ? shellQuote([resolve(worktreePath, expandHome(script))])
    : settings.get(previewStartCommand, repoPath);
  if (command) {
    await herd.exclusive(session, async () => running.has(session) || spawn(herd, session, command));
    return "command";
  }
  await resume(herd, session, {});
  const isAsked = session.pending.some(({ source }) => source === SOURCE);
  if (!isAsked) await addSteer(herd, session, { text: REQUEST, source: SOURCE });
  return "agent";
}

/** Detached and marked, so that it outlives the server and not the session. */
async function spawn(herd: Herd, session: LiveSession, command: string): Promise<void> {
  const { context } = herd;
  const { id, record } = session;
  const own = { [SESSION_MARKER]: id, PORT: String(sessionPort(context, record)), BROWSER: "none" };
  const env = { ...agentEnvironment(context), ...scratchVariables(context, record), ...own };
  const cell = sessionCell(herd, session, "preview");
  const program = await confineProgram(herd, cell, { argv: ["/bin/sh", "-c", command], env });
  const output = openSync(herd.path(id, "preview.log"), "w", 0o600);
  using undo = new DisposableStack();
  undo.defer(() => closeSync(output));
  const options = { cwd: record.worktreePath, env: program.env, detached: true };
  const child = Bun.spawn(program.argv, { ...options, stdio: ["ignore", output, output] });
  child.unref();
  running.add(session);
  await herd.tell(id, "preview-started", `Running ${command} for a preview.`);
  const ended = child.exited.then(async (code) => {
    running.delete(session);
    if (!herd.stopped) await herd.tell(id, "preview-ended", `The preview's command ended with exit code ${code}.`);
  });
  inBackground("Watching a dev server", ended);
}
