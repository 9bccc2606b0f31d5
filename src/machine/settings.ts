import { z } from "zod";
import { type Setting, setting } from "../base/setting";

const path = z
  .string()
  .regex(/^(\/|~\/)/, "must be an absolute path, or start with ~/")
  .nullable();
const clamped = (min: number, max: number): z.ZodType<number> =>
  z.number().overwrite((value) => Math.min(max, Math.max(min, value)));
const shellLine = z.string().trim().min(1).max(4000).nullable();

const previews = { level: "env", group: "Previews" } as const;
const cleanup = { level: "env", group: "Care of the machine" } as const;

export const previewPortBase = setting({
  ...previews,
  key: "previewPortBase",
  env: "SHEPHERD_PREVIEW_PORT_BASE",
  schema: z.int().min(1).max(65_535),
  default: 8001,
  label: "First preview port",
  help: "Each preview takes one loopback port, from this one up.",
});

export const previewPortCount = setting({
  ...previews,
  key: "previewPortCount",
  env: "SHEPHERD_PREVIEW_PORT_COUNT",
  schema: z.int().min(0).max(1000),
  default: 16,
  label: "Preview ports",
  help: "The size of the range, and so the most previews at one time. 0 turns previews off.",
});

export const previewSweepMs = setting({
  ...previews,
  key: "previewSweepMs",
  env: "SHEPHERD_PREVIEW_SWEEP_MS",
  schema: z.int().min(50),
  default: 4000,
  label: "Detection interval",
  help: "How often to look for dev servers, in milliseconds.",
});

export const previewKillMaxAgeMs = setting({
  ...previews,
  key: "previewKillMaxAgeMs",
  env: "SHEPHERD_PREVIEW_KILL_MAX_AGE_MS",
  schema: z.int().min(0),
  default: 10_000,
  label: "Age of proof for a stop",
  help: "On macOS, a dev server is stopped only on an lsof reading that is at most this many milliseconds old.",
});

export const previewAutoServe = setting({
  ...previews,
  key: "previewAutoServe",
  env: "SHEPHERD_PREVIEW_AUTO_SERVE",
  schema: z.boolean(),
  default: true,
  label: "Serve previews on the tailnet",
  help: "Where Tailscale runs, add a `tailscale serve` mapping for each preview while it lasts.",
});

export const previewIdleStopMs = setting({
  ...previews,
  key: "previewIdleStopMs",
  env: "SHEPHERD_PREVIEW_IDLE_STOP_MS",
  schema: z.int().min(0),
  default: 0,
  label: "Stop idle dev servers",
  help: "Stop a dev server after this many milliseconds without a request or a working agent. 0 never does.",
});

export const previewStartCommand = setting({
  key: "previewStartCommand",
  level: "repo",
  schema: shellLine,
  default: null,
  group: "Previews",
  label: "Dev server command",
  help: "What Start preview runs in the worktree, such as npm run dev. Without it or a script, the agent is asked.",
});

export const previewStartScript = setting({
  key: "previewStartScript",
  level: "repo",
  schema: shellLine,
  default: null,
  group: "Previews",
  label: "Dev server script",
  help: "The path of an executable that Start preview runs instead of the command, absolute or within the worktree.",
});

export const previewOpenMode = setting({
  key: "previewOpenMode",
  level: "repo",
  schema: z.enum(["ask", "inline", "tab"]),
  default: "ask",
  group: "Previews",
  label: "Open previews",
  help: "Where a session's Preview badge leads: into the HUD, to a new browser tab, or to the choice.",
});

export const compileCacheDir = setting({
  ...cleanup,
  key: "nodeCompileCache",
  env: "SHEPHERD_NODE_COMPILE_CACHE",
  schema: path,
  default: null,
  label: "Node's compile cache",
  help: "Holds a folder for each session, off the temp filesystem. By default ~/.cache/shepherd/node-compile.",
});

export const tmpRoot = setting({
  ...cleanup,
  key: "tmpSweepDir",
  env: "SHEPHERD_TMP_SWEEP_DIR",
  schema: path,
  default: null,
  label: "Temp folder",
  help: "Where sessions get their own TMPDIR, which is all that the sweep touches. By default the system's temp folder.",
});

export const tmpInodePct = setting({
  ...cleanup,
  key: "tmpInodePct",
  env: "SHEPHERD_TMP_INODE_PCT",
  schema: z.number(),
  default: 80,
  label: "Inode threshold",
  help: "From this percentage of the temp filesystem's inodes in use, stale files of active sessions are swept too.",
});

export const tmpStaleHours = setting({
  ...cleanup,
  key: "tmpStaleHours",
  env: "SHEPHERD_TMP_STALE_HOURS",
  schema: z.number().min(0),
  default: 24,
  label: "Stale after",
  help: "The hours after which an unchanged temp file, or the temp folder of an archived session, is stale.",
});

export const reapRunaway = setting({
  ...cleanup,
  key: "reapRunaway",
  env: "SHEPHERD_REAP_RUNAWAY",
  schema: z.string(),
  default: "armed",
  label: "Reaper",
  help: "armed kills runaway processes of archived sessions, observe only logs them, and off or 0 does neither.",
});

export const reapMinCpu = setting({
  ...cleanup,
  key: "reapRunawayMinCpu",
  env: "SHEPHERD_REAP_RUNAWAY_MIN_CPU",
  schema: clamped(0.05, 1),
  default: 0.8,
  label: "Reaper's least CPU",
  help: "The share of one core, over its whole life, that makes a process a runaway. Kept within 0.05 and 1.",
});

export const reapMinAgeS = setting({
  ...cleanup,
  key: "reapRunawayMinAgeS",
  env: "SHEPHERD_REAP_RUNAWAY_MIN_AGE_S",
  schema: clamped(60, 24 * 3600),
  default: 300,
  label: "Reaper's least age",
  help: "The seconds that a process must have run to be a runaway. Kept within 60 and a day.",
});

export const branchPrune = setting({
  key: "branchPruneEnabled",
  level: "global",
  schema: z.boolean(),
  default: true,
  group: "Sessions",
  label: "Prune merged branches",
  help: "Each hour, delete the local shepherd/* branches of archived sessions whose work has all landed.",
});

export const backupDir = setting({
  ...cleanup,
  key: "backupDir",
  env: "SHEPHERD_BACKUP_DIR",
  schema: path,
  default: null,
  label: "Backup folder",
  help: "Where the hourly backups go. By default `backups` beside the database.",
});

export const heavySlots = setting({
  ...cleanup,
  key: "heavySlots",
  env: "SHEPHERD_HEAVY_SLOTS",
  schema: z.int().min(0).nullable(),
  default: null,
  label: "Heavy-check slots",
  help: "How many tests, type checks and builds run at once: by default one per 16 cores and 32 GiB. 0 sets no limit.",
});

export const toolGuard = setting({
  key: "toolGuard",
  level: "env",
  env: "SHEPHERD_TOOL_GUARD",
  schema: z.boolean(),
  default: true,
  group: "Agents",
  label: "Tool guard",
  help: "Refuse claude's `git stash`, and installs on a tmpfs, as it tries them. When off, its prompt warns of both.",
});

export const authMode = setting({
  key: "authMode",
  level: "global",
  schema: z.enum(["subscription", "api-key"]),
  default: "subscription",
  group: "Agents",
  label: "Claude billing",
  help: "subscription uses claude's own login. api-key uses the key below, and starts no claude without one.",
});

export const anthropicApiKey = setting({
  key: "anthropicApiKey",
  level: "global",
  schema: z
    .string()
    .trim()
    .regex(/^[!-~]{1,1000}$/, "must be one word of printable characters")
    .nullable(),
  default: null,
  secret: true,
  reportedAs: "hasApiKey",
  group: "Agents",
  label: "Anthropic API key",
  help: "Used in api-key mode. It can be replaced or cleared, and is never shown.",
});

export const machineSettings: Setting[] = [
  authMode,
  anthropicApiKey,
  toolGuard,
  branchPrune,
  previewPortBase,
  previewPortCount,
  previewSweepMs,
  previewKillMaxAgeMs,
  previewAutoServe,
  previewIdleStopMs,
  previewStartCommand,
  previewStartScript,
  previewOpenMode,
  heavySlots,
  backupDir,
  compileCacheDir,
  tmpRoot,
  tmpInodePct,
  tmpStaleHours,
  reapRunaway,
  reapMinCpu,
  reapMinAgeS,
];
