// Puts the inbox hook into an agent's own settings, and takes it out again.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { errorMessage } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import { agentVariable } from "../client/ancestry";
import { homePath, readJson, statePath } from "../client/local-files";
import { codexEditor, migrateLegacyCodex } from "./codex-settings";
import { backUp, editFile, withInstallLock } from "./edit-file";
import { HOOK_NAME } from "./editor";
import { claudeEditor, cursorEditor } from "./json-settings";
import { writeLauncher, writePiExtension } from "./launcher";

export const CLIENT_KINDS = ["claude", "codex", "cursor", "pi"] as const;
export type ClientKind = (typeof CLIENT_KINDS)[number];

const EDITORS = { claude: claudeEditor, codex: codexEditor, cursor: cursorEditor };

/** An install record without this was left by an early @korso/shepherd. */
const MIGRATION_VERSION = 2;

export interface HookOutcome {
  client: ClientKind;
  path: string;
  changed: boolean;
}

/** From the name that an MCP client gives for itself. */
export function clientKind(name: string): ClientKind | undefined {
  return CLIENT_KINDS.find((kind) => (kind === "pi" ? /\bpi\b/i.test(name) : name.toLowerCase().includes(kind)));
}

/** The folder of a client's settings. */
export function clientHome(kind: ClientKind): string {
  const moved = kind === "claude" ? process.env.CLAUDE_CONFIG_DIR : kind === "codex" ? agentVariable("CODEX_HOME") : "";
  return moved || homePath(`.${kind}`);
}

function settingsPath(kind: ClientKind): string {
  const files = {
    claude: "settings.json",
    codex: "config.toml",
    cursor: "hooks.json",
    pi: "agent/extensions/shepherd-inbox.js",
  };
  return join(clientHome(kind), files[kind]);
}

/** One for each settings folder, since a person may keep several. */
function recordPath(kind: ClientKind): string {
  const home = clientHome(kind);
  return statePath("hooks", `${kind}${home === homePath(`.${kind}`) ? "" : `-${Bun.hash(home).toString(36)}`}.json`);
}

function record(kind: ClientKind, status: "installed" | "removed"): void {
  writePrivateFile(
    recordPath(kind),
    JSON.stringify({ status, at: new Date().toISOString(), migrationVersion: MIGRATION_VERSION }),
  );
}

const backupName = (kind: ClientKind): string => `${kind}-${basename(settingsPath(kind))}`;

/** The automatic install: it only adds, and only once, so a hook that the user removed stays removed. */
export async function installOnce(kind: ClientKind): Promise<void> {
  const command = await writeLauncher();
  await withInstallLock(async () => {
    const path = settingsPath(kind);
    const isFirst = !existsSync(recordPath(kind));
    if (kind === "pi") {
      // Once it is ours, it is kept up to date for as long as it is there.
      if (isFirst !== existsSync(path)) await writePiExtension(path);
    } else if (isFirst) {
      editFile(path, backupName(kind), (text) => (text.includes(HOOK_NAME) ? text : EDITORS[kind].add(text, command)));
    } else if (
      kind === "codex" &&
      readJson<{ migrationVersion?: number }>(recordPath(kind))?.migrationVersion !== MIGRATION_VERSION
    ) {
      editFile(path, "codex-config-before-v2.toml", (text) => migrateLegacyCodex(text, command));
      record(kind, "installed");
    }
    if (isFirst) record(kind, "installed");
  });
}

/** The user's own command: whatever ran an inbox hook before gives way to this one. */
export async function installHook(client: ClientKind): Promise<HookOutcome> {
  const command = await writeLauncher();
  return withInstallLock(async () => {
    const path = settingsPath(client);
    let changed = !existsSync(path);
    if (client === "pi") await writePiExtension(path);
    else {
      const { add, remove } = EDITORS[client];
      changed = editFile(path, backupName(client), (text) => add(remove(text), command));
    }
    record(client, "installed");
    return { client, path, changed };
  });
}

/** @public The CLI loads this by a computed path. */
export function removeHook(client: ClientKind): Promise<HookOutcome> {
  return withInstallLock(() => {
    const path = settingsPath(client);
    let changed = existsSync(path);
    if (client !== "pi")
      changed = editFile(path, backupName(client), (text) =>
        text.includes(HOOK_NAME) ? EDITORS[client].remove(text) : text,
      );
    else if (changed) {
      backUp(backupName(client), readFileSync(path));
      rmSync(path);
    }
    record(client, "removed");
    return { client, path, changed };
  });
}

/**
 * With none named, all clients that have a settings folder. One file that cannot be edited does not stop the rest.
 * @public The CLI loads this by a computed path.
 */
export async function forClients(
  named: ClientKind[],
  action: typeof installHook,
): Promise<{ done: HookOutcome[]; failures: string[] }> {
  const result = { done: [] as HookOutcome[], failures: [] as string[] };
  for (const kind of named.length > 0 ? named : CLIENT_KINDS.filter((one) => existsSync(clientHome(one)))) {
    await action(kind).then(
      (outcome) => result.done.push(outcome),
      (error: unknown) => result.failures.push(errorMessage(error)),
    );
  }
  return result;
}
