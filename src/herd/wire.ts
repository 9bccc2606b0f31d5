// What the herd puts on the wire. Times are epoch milliseconds.
import { z } from "zod";
import { Automation, AutomationRequest } from "./automation";
import { DiffSize } from "./worktree/wire";

/** For a prompt and for a steer. */
export const MAX_TEXT_BYTES = 256 * 1024;

export const AgentText = z
  .string()
  .max(MAX_TEXT_BYTES, { error: "is longer than 256 KB; put the rest in a file", abort: true })
  .refine((text) => Buffer.byteLength(text) <= MAX_TEXT_BYTES, "is longer than 256 KB; put the rest in a file")
  .refine((text) => /[^\s\p{Cc}]/u.test(text), "is empty");

export const Ok = z.object({ ok: z.literal(true) });

/** `true`, `1` and the like in a query string. */
export const queryFlag = (byDefault: boolean): z.ZodDefault<z.ZodCodec<z.ZodString, z.ZodBoolean>> =>
  z.stringbool().default(byDefault);

const Tokens = z.object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() });

export const SandboxProfile = z.enum(["trusted", "standard", "autonomous"]);
export type SandboxProfile = z.infer<typeof SandboxProfile>;

/** A machine of the fleet. */
export const Host = z.object({ instanceId: z.string(), name: z.string(), platform: z.string() });
export type Host = z.infer<typeof Host>;

export const Connection = z.object({ state: z.enum(["connected", "disconnected"]), since: z.number() });
export type Connection = z.infer<typeof Connection>;

export const Session = Automation.extend({
  id: z.string(),
  desig: z.string(),
  name: z.string(),
  prompt: z.string(),
  repoPath: z.string(),
  baseBranch: z.string(),
  baseCommit: z.string().nullable(),
  branch: z.string().nullable(),
  worktreePath: z.string(),
  worktreeMissing: z.boolean(),
  isolated: z.boolean(),
  terminal: z.boolean().describe("A bare shell in the main checkout, with no agent"),
  plain: z.boolean().describe("An agent with none of Shepherd's instructions, skills or tools"),
  parentId: z.string().nullable().describe("The session whose agent started this one"),
  variantGroup: z.string().nullable().describe("Shared by sessions that try one prompt several ways"),
  sandboxProfile: SandboxProfile,
  sandboxApplied: SandboxProfile.describe("Always the profile: a start that cannot apply it is refused"),
  egressApplied: z.boolean(),
  sandboxDegraded: z.literal(false),
  egressDegraded: z.literal(false),
  agentProvider: z.string(),
  claudeSessionId: z.string(),
  providerSessionId: z.string().nullable(),
  model: z.string().nullable(),
  effort: z.string().nullable(),
  stage: z.enum(["setup", "agent"]).describe("What runs in the terminal"),
  terminalId: z.number().describe("Changes when the terminal is replaced, which is when to open /pty again"),
  status: z.enum(["running", "idle", "blocked", "done", "archived"]),
  lastState: z.enum(["working", "idle", "blocked", "done", "unknown"]),
  phase: z.enum(["finished", "halted", "needs_input", "plan_ready", "planning", "working", "pr_open", "idle"]),
  liveness: z.enum(["alive", "husk", "stranded"]).nullable(),
  haltReason: z.enum(["usage_limit", "operator", "error"]).nullable(),
  haltedAt: z.number().nullable(),
  haltMessage: z.string().nullable(),
  activity: z.object({ tool: z.string(), summary: z.string(), at: z.number() }).nullable(),
  subagents: z.array(z.object({ id: z.string(), type: z.string(), startedAt: z.number() })),
  pendingSteers: z.number(),
  tokens: Tokens.nullable(),
  diffSize: DiffSize.nullable(),
  createdAt: z.number(),
  updatedAt: z.number(),
  archivedAt: z.number().nullable(),
  archiveReason: z.enum(["operator", "merged", "drain", "noop"]).nullable(),
  host: Host.extend({ repoPath: z.string() }).optional().describe("Only on a session of another machine"),
  connection: Connection.optional().describe("To that machine. While disconnected, all else is as last seen"),
});
export type Session = z.infer<typeof Session>;

export const Block = z.object({
  id: z.string().describe("Send it with an answer, so that it cannot land in a later menu"),
  shape: z.enum(["menu", "yes-no", "awaiting-input", "stall", "quota"]),
  quotaKind: z.enum(["plan", "error", "review", "rework"]).optional().describe("The review budget that ran out"),
  title: z.string(),
  options: z.array(z.object({ label: z.string(), send: z.string() })),
  takesText: z.boolean(),
  tail: z.array(z.string()),
  authUrl: z.string().optional(),
});
export type Block = z.infer<typeof Block>;

export const Hold = z.object({
  code: z.enum([
    "worktree-missing",
    "stranded",
    "unreachable",
    "setup-failed",
    "halted-error",
    "agent-exited",
    "blocked-menu",
    "blocked-yes-no",
    "blocked-awaiting-input",
    "blocked-stall",
    "blocked-generic",
    "question",
    "halted-usage",
    "halted-operator",
    "steer-failed",
    "autopilot-paused",
    "quota-plan",
    "quota-error",
    "quota-review",
    "quota-rework",
    "plan-rework",
    "plan-question",
    "plan-ready",
    "queue-approval",
    "browser-login",
    "critic-rework",
    "pr-conflict",
    "pr-escalated",
    "pr-feedback",
    "ci-red",
    "manual-steps",
    "awaiting-merge",
    "train-error",
    "ready-merge",
    "merge-rebasing",
    "merging",
  ]),
  params: z
    .object({
      resetAt: z.number().nullable(),
      question: z.string(),
      reason: z.string(),
      pr: z.number(),
      round: z.number(),
      cap: z.number(),
      findings: z.number(),
      steps: z.number(),
      rebaseCount: z.number(),
    })
    .partial()
    .optional(),
});
export type Hold = z.infer<typeof Hold>;

export const Question = z.object({ text: z.string(), options: z.array(z.string()) });
export type Question = z.infer<typeof Question>;

export const WaitingFor = z
  .enum(["starting", "no-agent", "halted", "menu", "draft", "screen", "receipt", "earlier-steer"])
  .describe("`screen`: the agent shows no composer. `receipt`: typed, and not yet acknowledged");
export type WaitingFor = z.infer<typeof WaitingFor>;

export const Steer = z.object({
  id: z.string(),
  sessionId: z.string(),
  text: z.string(),
  source: z.string().describe("`task` for the prompt, `operator`, or who else sent it"),
  state: z
    .enum(["waiting", "delivered", "sent", "failed", "cancelled"])
    .describe("`delivered`: the agent acknowledged it. `sent`: typed, with no acknowledgement to be had"),
  waitingFor: WaitingFor.nullable(),
  error: z.string().nullable(),
  createdAt: z.number(),
  settledAt: z.number().nullable(),
});
export type Steer = z.infer<typeof Steer>;

export const AgentChoice = z.strictObject({
  agentProvider: z.string().max(64).optional(),
  model: z.string().max(200).nullish(),
  effort: z.string().max(32).nullish(),
});
export type AgentChoice = z.infer<typeof AgentChoice>;

export const Uploads = z.array(z.string()).max(10).describe("Paths from POST /api/uploads");

export const IssueRef = z.object({
  number: z.number().int().positive(),
  url: z.string().max(2000),
  title: z.string().max(500),
  body: z.string().max(100_000).default(""),
});
export type IssueRef = z.infer<typeof IssueRef>;

export const NewTask = AgentChoice.extend({
  repoPath: z.string().min(1),
  prompt: AgentText,
  baseBranch: z.string().min(1).max(200).optional().describe("The repository's default branch when left out"),
  baseCommit: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/i)
    .optional(),
  branch: z.string().min(1).max(200).optional().describe("An existing branch to take over"),
  name: z.string().max(200).optional(),
  images: Uploads.optional(),
  attachmentNames: z.array(z.string().max(255)).max(10).optional(),
  ...AutomationRequest.shape,
  pr: z.number().int().positive().optional().describe("An existing pull request to take over"),
  issueRef: IssueRef.optional().describe("The issue that the task is for"),
  sandboxProfile: SandboxProfile.optional(),
  plain: z.boolean().optional(),
  force: z.boolean().optional().describe("Start it even while usage is high"),
  afterSession: z.string().min(1).max(200).optional().describe("Hold it until this session's work has landed"),
  target: z
    .strictObject({
      instanceId: z.string().max(100),
      wait: z.boolean().optional().describe("Wait for it if it is offline, instead of refusing"),
    })
    .optional()
    .describe("The machine to run it on. Left out, the server chooses"),
  requirements: z.array(z.string().max(100)).max(32).optional().describe("Capabilities that the machine must have"),
  terminal: z.literal(false).optional(),
});
export type NewTask = z.infer<typeof NewTask>;

export const NewSession = z.discriminatedUnion("terminal", [
  NewTask,
  z.strictObject({ repoPath: z.string().min(1), terminal: z.literal(true) }),
]);
export type NewSession = z.infer<typeof NewSession>;

/** A task that was accepted and stored, and starts later. */
export const Held = z.object({
  held: z.literal(true),
  id: z.string().describe("Its session will have the same id"),
  count: z.number().describe("How many tasks are held"),
  reason: z.enum(["usage", "capacity", "after"]).optional(),
  host: Host.optional().describe("The other machine that has it, or that it waits for"),
  waiting: z.boolean().optional().describe("That machine has not confirmed it yet"),
});
export type Held = z.infer<typeof Held>;

export const Started = z.union([Session, Held]);
export type Started = z.infer<typeof Started>;

export const Dispatch = z.object({
  id: z.string(),
  state: z.enum(["pending", "started", "held", "failed"]),
  sessionId: z.string().optional(),
  heldId: z.string().optional(),
  reason: z.string().optional(),
  code: z.string().optional(),
});
export type Dispatch = z.infer<typeof Dispatch>;

export const Checkpoint = z.object({
  n: z.number(),
  kind: z.enum(["start", "turn", "before-rewind", "rewind"]),
  label: z.string(),
  at: z.number(),
  size: DiffSize.describe("The change since the checkpoint before"),
  skipped: z.array(z.string()).describe("Files that were too large to save"),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

export const TimelineEntry = z.object({
  id: z.number(),
  sessionId: z.string(),
  at: z.number(),
  kind: z.string(),
  text: z.string(),
});
export type TimelineEntry = z.infer<typeof TimelineEntry>;

export const SearchHit = z.object({
  sessionId: z.string(),
  role: z.enum(["user", "assistant"]),
  ts: z.number(),
  excerpt: z.string(),
});
export type SearchHit = z.infer<typeof SearchHit>;

// A `read` token receives these, so the text of questions and steers stays out of them.
declare module "../base/events" {
  interface Events {
    "session:new": Session;
    /** Every field of the session that changed. The narrower events below follow from it. */
    "session:changed": { id: string; changes: Partial<Session> };
    "session:status": Pick<Session, "id" | "status">;
    "session:renamed": Pick<Session, "id" | "name" | "branch">;
    "session:halt": Pick<Session, "id" | "haltReason" | "haltedAt">;
    "session:activity": Pick<Session, "id" | "activity">;
    "session:subagents": Pick<Session, "id" | "subagents">;
    "session:claude-alive": Pick<Session, "id" | "liveness"> & { claudeAlive: boolean };
    "session:archived": { id: string };
    "session:block": { id: string; block: Block | null };
    "session:hold": { id: string; hold: Hold | null };
    "session:question": { id: string; asking: boolean };
    "session:steer": { id: string; steerId: string } & Pick<Steer, "state" | "waitingFor">;
    /** The conversation grew. */
    "session:messages": { id: string };
    /** The worktree's files may have changed. */
    "session:edited": { id: string };
    /** The agent came to rest, and its transcript has been read. */
    "session:turn-ended": { id: string };
    "session:checkpoint": { id: string; n: number };
    "session:timeline": { id: string; kind: string };
    "halt:done": { halted: number };
    "app:sessions-stranded": { count: number };
    "app:auto-revived": { revived: number; failed: number };
  }
}
