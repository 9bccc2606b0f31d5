// Checks of the machine, and of what Shepherd keeps on it.
import { statfsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { errorMessage, Fault } from "../../base/errors";
import { checkAgentInSandbox, checkSandbox } from "../../herd/confinement/profile";
import { defaultProfile } from "../../herd/confinement/settings";
import type { Herd } from "../../herd/herd";
import type { BackupSchedule } from "../backups/schedule";
import { inodesUsedPct, sweepScratch, tempFolder } from "../cleanup/scratch";
import type { Previews } from "../previews/previews";
import { hudPort } from "../previews/setup";
import { readTailnet, type Tailnet } from "../previews/tailscale";
import { previewPortCount, tmpInodePct } from "../settings";
import { isShort, readMemory } from "../slot/memory";
import { type Finding, ok, type Probe } from "./probe";

const GIB = 2 ** 30;
/** Less than one more worktree with its dependencies takes. */
const LOW_DISK_BYTES = 2 * GIB;
const INODES_ERROR_PCT = 95;

export interface Parts {
  backups: BackupSchedule;
  previews: Previews;
  /** As it was when the server started. */
  tailnet: Tailnet | null;
}

const gib = (bytes: number): string => `${(bytes / GIB).toFixed(1)} GiB`;

export function hostProbes(herd: Herd, { backups, previews, tailnet }: Parts): Probe[] {
  const { context } = herd;
  const { settings } = context;

  function capacity(): Finding {
    const [memory, { bavail, bsize }] = [readMemory(), statfsSync(context.stateDir)];
    const free = memory ? `, ${gib(memory.availableBytes)} of ${gib(memory.totalBytes)} memory available` : "";
    const hint = `${availableParallelism()} cores${free}, ${gib(bavail * bsize)} free on disk.`;
    if (bavail * bsize < LOW_DISK_BYTES)
      return { state: "warning", reason: "low_disk", hint: `${hint} Free some space.` };
    if (!memory || !isShort(memory)) return ok(hint);
    return { state: "warning", reason: "low_memory", hint: `${hint} Heavy checks and new sessions wait for memory.` };
  }

  function inodes(): Finding {
    const [used, threshold] = [inodesUsedPct(context), settings.get(tmpInodePct)];
    if (used === null) return ok(`${tempFolder(context)} has no limit in sight.`);
    const warnAt = threshold > 0 && threshold <= 100 ? threshold : tmpInodePct.default;
    const hint = `${Math.round(used)}% of the inodes of ${tempFolder(context)} are in use.`;
    if (used < warnAt) return ok(hint);
    const fix = { remediation: "Sweep the sessions' stale temp files", run: () => sweepScratch(herd, true) };
    return { state: used >= Math.max(warnAt, INODES_ERROR_PCT) ? "error" : "warning", reason: "high", hint, fix };
  }

  function backup(): Finding {
    const fix = { remediation: "Make a backup now", run: () => backups.make() };
    const [{ dir }, at, stale] = [backups.list(), backups.lastSuccessAt(), backups.isStale()];
    if (backups.failure) {
      return {
        state: stale ? "error" : "warning",
        reason: "failed",
        hint: `The last one failed: ${backups.failure}`,
        fix,
      };
    }
    if (stale) return { state: "warning", reason: "stale", hint: "None was made in the last three hours.", fix };
    if (at === null) return { state: "optional", reason: "none_yet", hint: "The first is made within minutes.", fix };
    return ok(`The last was made ${Math.max(0, Math.round((herd.now() - at) / 60_000))} min ago, in ${dir}.`);
  }

  async function tailscale(): Promise<Finding> {
    const now = await readTailnet(context.env, hudPort(herd));
    if (!now)
      return { state: "optional", reason: "missing", hint: "Not installed. With it, your phone can reach the HUD." };
    if (!now.name) return { state: "warning", reason: "logged_out", hint: "Not connected. Run `tailscale up`." };
    if (!Bun.deepEquals(now, tailnet)) {
      return { state: "warning", reason: "changed", hint: "It changed since the server started. Restart the server." };
    }
    if (now.hudOrigins.length > 0) return ok(`Serves the HUD at ${now.hudOrigins.join(", ")}.`);
    const hint = `Connected as ${now.name}. To serve the HUD, run \`tailscale serve --bg ${hudPort(herd)}\` and restart the server.`;
    return { state: "optional", reason: "not_served", hint };
  }

  function detection(): Finding {
    if (settings.get(previewPortCount) === 0) return { state: "optional", reason: "off", hint: "Previews are off." };
    if (previews.trouble) return { state: "warning", reason: "failing", hint: previews.trouble };
    if (process.platform === "linux") return ok("Dev servers are found through /proc.");
    if (process.platform === "darwin") return ok("Dev servers are found with lsof.");
    return { state: "optional", reason: "unsupported", hint: "Dev servers cannot be found on this system." };
  }

  /** What nothing asks for yet is no failure. */
  async function confined(test: () => Promise<unknown>, works: string): Promise<Finding> {
    try {
      await test();
      return ok(works);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      const profiles = [settings.get(defaultProfile), ...herd.views().map((view) => view.session.sandboxProfile)];
      const state = profiles.some((profile) => profile !== "trusted") ? "error" : "optional";
      return { state, reason: "unavailable", hint: errorMessage(error) };
    }
  }

  function terminals(): Finding {
    const lost = herd.views().filter((view) => view.session.liveness === "stranded");
    if (lost.length === 0) return ok("No session has lost its terminal.");
    const hint = `${lost.map((view) => view.session.desig).join(", ")} lost the terminal. \`shepherd revive\` resumes them.`;
    return { state: "warning", reason: "stranded", hint };
  }

  const agents = (): Promise<unknown> =>
    Promise.all([...herd.providers().values()].map((provider) => checkAgentInSandbox(herd, provider)));
  return [
    { id: "sandbox", label: "Sandbox", find: () => confined(() => checkSandbox(herd), "bubblewrap works.") },
    {
      id: "sandbox_agents",
      label: "Agent launch in sandbox",
      find: () => confined(agents, "Each installed agent starts in a sandbox."),
    },
    { id: "terminals", label: "Terminals", find: terminals },
    { id: "host_capacity", label: "Capacity", find: capacity },
    { id: "tmp_inodes", label: "Temp filesystem inodes", find: inodes },
    { id: "backups", label: "Backups", find: backup },
    { id: "preview_probes", label: "Preview detection", find: detection },
    { id: "tailscale", label: "Tailscale", find: tailscale },
  ];
}
