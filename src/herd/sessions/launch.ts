// Starting the programs of a session: its setup, then its agent.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { LaunchSpec } from "../../agents/provider";
import { packageRoot } from "../../base/bundles";
import { Fault } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import type { TerminalSpec } from "../../terminal/types";
import { sessionCell } from "../confinement/cells";
import { confineProgram } from "../confinement/confine";
import type { Herd } from "../herd";
import { takeCheckpoint } from "../history/checkpoints";
import { acknowledge } from "../outbox/steers";
import { requeueUnread } from "../outbox/unread";
import { bypassPermissions, hooksIngest, tuiDisableMouse, tuiFullscreen } from "../settings";
import { readRepoFile } from "../worktree/repo-file";
import { adoptConversation } from "./conversation";
import { agentEnvironment } from "./environment";
import { sessionInstructions } from "./instructions";
import type { LiveSession } from "./live";
import { spawnAgent } from "./spawn";
import { closeTerminal, replaceTerminal, SESSION_MARKER } from "./terminal";

export const HEADER_FILE = "ingress-header";

async function sessionEnvironment(herd: Herd, session: LiveSession): Promise<Record<string, string>> {
  const headerFile = herd.path(session.id, HEADER_FILE);
  writePrivateFile(headerFile, herd.keys.headerLine(session.id));
  const env: Record<string, string> = {
    ...agentEnvironment(herd.context),
    [SESSION_MARKER]: session.id,
    SHEPHERD_AGENT_API_URL: herd.addresses.ingressUrl,
    SHEPHERD_INGRESS_HEADER_FILE: headerFile,
  };
  for (const extension of herd.extensions) Object.assign(env, await extension.environment?.(session, env));
  return env;
}

/** The operator's own shell. It has no session key, so the CLI in it acts as the operator. */
export function shellProgram(herd: Herd, session: LiveSession): Pick<TerminalSpec, "argv" | "env"> {
  const env = { ...agentEnvironment(herd.context), [SESSION_MARKER]: session.id };
  const { SHELL: shell = "" } = herd.context.env;
  return { argv: [existsSync(shell) ? shell : (Bun.which("bash") ?? "/bin/sh")], env };
}

/** Runs `work`, during which clients go on seeing the session as it was. */
export async function whileFrozen<T>(herd: Herd, session: LiveSession, work: () => Promise<T>): Promise<T> {
  session.transitions++;
  try {
    return await work();
  } finally {
    session.transitions--;
    herd.changed(session);
  }
}

/** Starts whatever the session's stage calls for. The reconciler starts the agent once setup has succeeded. */
export async function launch(herd: Herd, session: LiveSession): Promise<void> {
  const { record } = session;
  if (record.terminal) return replaceTerminal(herd, session, shellProgram(herd, session), { stage: "agent" });
  const { repoPath, baseCommit } = herd.workspace(record);
  const { setup, hosts } = record.stage === "setup" ? await readRepoFile(repoPath, baseCommit) : {};
  if (!setup) return launchAgent(herd, session);
  const program = { argv: ["/bin/sh", "-c", setup], env: await sessionEnvironment(herd, session) };
  const cell = { ...sessionCell(herd, session, "agent"), hosts };
  await replaceTerminal(herd, session, await confineProgram(herd, cell, program), { halt: null });
  await herd.tell(session.id, "setup", `Running setup from shepherd.toml: ${setup}`);
}

export async function launchAgent(herd: Herd, session: LiveSession): Promise<void> {
  const { record, id } = session;
  const { settings } = herd.context;
  const provider = herd.provider(record.agentProvider);
  const env = await sessionEnvironment(herd, session);
  const resume = record.prompted ? (record.conversation ?? { id: "", transcriptPath: null }) : null;
  if (resume?.id === "" && provider.transcripts) {
    throw new Fault(
      409,
      "conversation_gone",
      "The session's conversation is not known. Relaunch it to start a new one.",
    );
  }
  const [opening] = resume ? [] : session.pending;
  const added = herd.extensions.map((extension) => (record.plain ? null : extension.instructions?.(session)));
  const api = `${herd.addresses.ingressUrl}/api/sessions/${id}`;
  const fullscreen = settings.get(tuiFullscreen);
  const isConfined = record.sandboxProfile !== "trusted";
  let spec: LaunchSpec = {
    dir: herd.path(id, "launch"),
    cwd: record.worktreePath,
    repoPath: record.repoPath,
    env,
    model: record.model,
    effort: record.effort,
    resume,
    prompt: opening?.text ?? null,
    instructions: record.plain ? "" : [sessionInstructions(record), ...added].filter(Boolean).join("\n\n"),
    bypassPermissions: isConfined || settings.get(bypassPermissions, record.repoPath),
    hooksUrl: settings.get(hooksIngest) ? `${api}/hooks` : null,
    mcpUrl: record.plain ? null : `${api}/mcp`,
    headerFile: herd.path(id, HEADER_FILE),
    skillDirs: record.plain ? [] : [join(packageRoot, "skills", "shepherd-cli")],
    tui: { fullscreen, disableMouse: fullscreen || settings.get(tuiDisableMouse) },
  };
  for (const extension of herd.extensions) spec = (await extension.launch?.(session, spec)) ?? spec;
  // Its home is about to be written, which is safe only while nothing can swap a link in.
  if (isConfined) await closeTerminal(herd, session);
  const who = { id, role: null, parentId: record.parentId };
  const launched = await spawnAgent(herd, sessionCell(herd, session, "agent"), provider, spec, who);

  if (record.stage === "setup") await takeCheckpoint(herd, session, "start", "Before the agent started");
  if (resume) {
    await closeTerminal(herd, session);
    await requeueUnread(herd, session);
  } else {
    const conversation =
      launched.conversationId === null ? null : { id: launched.conversationId, transcriptPath: null };
    await adoptConversation(herd, session, conversation);
  }
  session.provider = provider;
  const facts = { stage: "agent", halt: null, bypassesPermissions: spec.bypassPermissions } as const;
  await replaceTerminal(herd, session, launched, facts);
  const { pid = 0, startedAt = 0 } = session.terminal?.state ?? {};
  await herd.update(session, { process: { pid, startedAt } });
  if (launched.tookPrompt && opening) await acknowledge(herd, session, opening, "sent");
  const how = [provider.label, record.model, record.effort].filter(Boolean).join(", ");
  await herd.tell(id, "launched", `${resume ? "Resumed the conversation" : "Started the agent"} (${how}).`);
}
