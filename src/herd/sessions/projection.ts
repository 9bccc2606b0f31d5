// Status, phase, block and hold, as one pure function of a session's facts. GET and /events both show its result.
import type { ScreenReading, Tokens, TranscriptSummary } from "../../agents/provider";
import { truncate } from "../../base/text";
import type { TerminalState } from "../../terminal/types";
import { type Automation, NO_AUTOMATION } from "../automation";
import type { Block, Hold, Question, Session, WaitingFor } from "../wire";
import { designation, type Halt, type SessionRecord } from "./record";

/** A motionless screen for this long is a stall; longer while a tool runs, since a build can be silent. */
const STALL_MS = 8 * 60_000;
const TOOL_STALL_MS = 20 * 60_000;
/** A screen that we cannot read and that stands this long, with a steer waiting, is a dialog and not a redraw. */
const UNREAD_DIALOG_MS = 10_000;
const HALT_MESSAGE_CHARS = 4000;
/** A menu shows at least this much of one end of its command. */
const COMMAND_END_CHARS = 80;

export interface Facts {
  record: SessionRecord;
  /** `gone` is proven; `unknown` is a host that we could not ask. */
  host: TerminalState | "gone" | "unknown";
  /** When `host` last changed between those. */
  hostSince: number;
  /** Null until the screen has been read after the last change of status. */
  screen: { reading: ScreenReading; tail: string[] } | null;
  transcript: TranscriptSummary | null;
  /** False from the start or end of a turn until the transcript has caught up with it. */
  settled: boolean;
  /** The agent has taken a prompt, and has not reported the turn yet. */
  expectsTurn: boolean;
  /** For a CLI that sends no status: it counts as working until then. */
  activeUntil: number;
  activity: Session["activity"];
  subagents: Session["subagents"];
  /** The commands that the agent has asked leave for, and whose menu may still be open. */
  askedCommands: string[];
  pending: { source: string; createdAt: number }[];
  waitingFor: WaitingFor | null;
  worktreeMissing: boolean;
}

export interface View {
  session: Session;
  block: Block | null;
  hold: Hold | null;
  question: Question | null;
}

export function project(facts: Facts, now: number): View {
  const { record } = facts;
  const archived = record.archivedAt !== null;
  const block = blockOf(facts, now);
  const lastState = block && block.shape !== "stall" ? "blocked" : terminalActivity(facts, now);
  const halt = archived ? null : haltOf(facts);
  const steerOnItsWay =
    facts.pending.length > 0 && [null, "starting", "receipt", "screen", "earlier-steer"].includes(facts.waitingFor);
  const alive = typeof facts.host === "object" && !facts.host.exit;
  const busy = lastState === "working" || (alive && !record.terminal && (steerOnItsWay || !facts.settled));
  const asking = lastState === "blocked" || !(busy || halt || archived);
  const question = asking ? (facts.transcript?.question ?? null) : null;
  const starting = busy && (!record.prompted || facts.expectsTurn) && lastState !== "blocked";

  const session: Session = {
    ...identity(record),
    status: archived ? "archived" : starting ? "running" : STATUS[lastState],
    lastState,
    phase: phaseOf({ archived, halted: halt !== null, asking: lastState === "blocked" || question !== null, busy }),
    liveness: archived ? null : livenessOf(facts.host),
    haltReason: halt?.reason ?? null,
    haltedAt: halt?.at ?? null,
    haltMessage: halt?.message ? truncate(halt.message, HALT_MESSAGE_CHARS) : null,
    worktreeMissing: facts.worktreeMissing,
    activity: lastState === "working" ? facts.activity : null,
    subagents: alive ? facts.subagents : [],
    pendingSteers: facts.pending.length,
    tokens: addTokens(record.earlierTokens, facts.transcript?.tokens ?? null),
  };
  return { session, block, question, hold: archived ? null : holdOf(facts, session, { block, halt, question }) };
}

/** An archived session, which has no facts but its record. */
export function projectArchived(record: SessionRecord): Session {
  return project({ ...restingFacts(record), host: "gone" }, 0).session;
}

export function restingFacts(record: SessionRecord): Facts {
  return {
    record,
    host: "unknown",
    hostSince: record.updatedAt,
    screen: null,
    transcript: record.transcript,
    settled: true,
    expectsTurn: false,
    activeUntil: 0,
    activity: null,
    subagents: [],
    askedCommands: [],
    pending: [],
    waitingFor: null,
    worktreeMissing: false,
  };
}

/** The next moment at which the passing of time alone changes the projection. */
export function nextChange(facts: Facts, now: number): number | null {
  if (typeof facts.host !== "object") return null;
  const working = terminalActivity(facts, now) === "working";
  const moments = [
    facts.activeUntil,
    working ? stallAt(facts, facts.host) : 0,
    facts.pending.length > 0 ? facts.host.lastOutputAt + UNREAD_DIALOG_MS : 0,
  ].filter((moment) => moment > now);
  return moments.length > 0 ? Math.min(...moments) : null;
}

const STATUS = { working: "running", blocked: "blocked", done: "done", idle: "idle", unknown: "idle" } as const;

/** What the terminal says, before the screen is considered. */
export function terminalActivity({ host, record, activeUntil }: Facts, now: number): Session["lastState"] {
  if (typeof host !== "object") return "unknown";
  // A setup that has succeeded is followed by the agent at once.
  if (record.stage === "setup") return host.exit?.code || record.halt ? "unknown" : "working";
  if (host.exit) return "unknown";
  if (record.terminal) return "idle";
  if (!host.status) return now < activeUntil ? "working" : "idle";
  return host.status.state === "error" ? "done" : host.status.state;
}

function phaseOf(is: { archived: boolean; halted: boolean; asking: boolean; busy: boolean }): Session["phase"] {
  if (is.archived) return "finished";
  if (is.halted) return "halted";
  if (is.asking) return "needs_input";
  return is.busy ? "working" : "idle";
}

function livenessOf(host: Facts["host"]): Session["liveness"] {
  if (typeof host === "object") return host.exit ? "husk" : "alive";
  return host === "gone" ? "stranded" : null;
}

function stallAt(facts: Facts, host: TerminalState): number {
  const inTool = facts.activity !== null || facts.record.stage === "setup";
  return Math.max(host.lastOutputAt, host.startedAt) + (inTool ? TOOL_STALL_MS : STALL_MS);
}

function blockOf(facts: Facts, now: number): Block | null {
  const { host, screen, record } = facts;
  if (typeof host !== "object" || host.exit || record.terminal) return null;
  const state = terminalActivity(facts, now);
  const make = (shape: Block["shape"], title: string, rest: Partial<Block> = {}): Block => {
    const options = rest.options ?? [];
    const identity = [record.terminalId, host.status?.at, title, options.map((option) => option.label)];
    const id = Bun.hash(JSON.stringify(identity)).toString(36);
    return { id, shape, title, options, takesText: false, tail: screen?.tail ?? [], ...rest };
  };
  if (state === "working") {
    return now >= stallAt(facts, host) ? make("stall", "The terminal has not moved for a long time") : null;
  }
  if (!screen) return null;
  if (screen.reading.kind === "menu") {
    const { shape, options, takesText, authUrl } = screen.reading;
    const title = wholeTitle(screen.reading, facts.askedCommands);
    return make(shape, title, { options, takesText, ...(authUrl && { authUrl }) });
  }
  const unreadDialog =
    screen.reading.kind === "unknown" &&
    screen.tail.length > 0 &&
    facts.pending.length > 0 &&
    now >= host.lastOutputAt + UNREAD_DIALOG_MS;
  if (state !== "blocked" && !unreadDialog) return null;
  return make("awaiting-input", host.status?.message ?? "The terminal waits for input");
}

/** The whole command in place of the part that fits the screen, when there is no doubt which command that is. */
function wholeTitle(
  { title, cut, withheld }: Extract<ScreenReading, { kind: "menu" }>,
  askedCommands: string[],
): string {
  const [command, another] = askedCommands;
  if (!(cut || withheld) || command === undefined || another !== undefined) return title;
  const [shown, whole] = [title.replace(/\s/g, ""), command.replace(/\s/g, "")];
  const isShown = shown.includes(whole.slice(0, COMMAND_END_CHARS)) || shown.includes(whole.slice(-COMMAND_END_CHARS));
  const lines = title.split("\n");
  const question = [lines.at(-1), lines[0]].find((line) => line?.endsWith("?"));
  return (withheld || isShown) && question ? `${command}\n${question}` : title;
}

/** The halt in force. An operator's steer that is on its way overrides any halt that it can cure. */
export function haltOf(facts: Facts, settled = facts.settled): Halt | null {
  const { host, record, transcript, screen } = facts;
  if (typeof host !== "object") {
    const message = "Its terminal is gone, as after a reboot. The worktree and the conversation are kept.";
    return host === "gone" ? (record.halt?.reason === "error" ? record.halt : error(facts.hostSince, message)) : null;
  }
  if (host.exit) {
    if (record.terminal || host.exit.code === 0) return record.halt;
    const what = record.stage === "setup" ? "Setup" : "The agent";
    return error(host.exit.at, [`${what} exited with code ${host.exit.code}.`, ...(screen?.tail ?? [])].join("\n"));
  }
  const { status } = host;
  const failure = transcript?.failure ?? { reason: "error" as const, message: status?.message ?? null };
  const halt = record.halt ?? (status?.state === "error" && settled ? { ...failure, at: status.at } : null);
  const overridden = facts.pending.some(
    (steer) => ["operator", "usage"].includes(steer.source) && steer.createdAt >= (halt?.at ?? 0),
  );
  return overridden ? null : halt;
}

function error(at: number, message: string): Halt {
  return { reason: "error", at, message };
}

function holdOf(
  facts: Facts,
  session: Session,
  is: Pick<View, "block" | "question"> & { halt: Halt | null },
): Hold | null {
  const { block, halt, question } = is;
  const inSetup = session.stage === "setup";
  if (facts.worktreeMissing) return { code: "worktree-missing" };
  if (session.liveness === null) return { code: "unreachable" };
  if (session.liveness === "stranded") return { code: "stranded" };
  if (halt?.reason === "error") return { code: inSetup ? "setup-failed" : "halted-error" };
  if (session.liveness === "husk" && !inSetup) return session.terminal ? null : { code: "agent-exited" };
  if (block && block.shape !== "quota") return { code: `blocked-${block.shape}` };
  if (session.lastState === "blocked") return { code: "blocked-generic" };
  if (question) return { code: "question" };
  if (halt?.reason === "usage_limit") return { code: "halted-usage", params: { resetAt: halt.resetAt ?? null } };
  if (halt) return { code: "halted-operator" };
  return facts.record.steerFailedAt === null ? null : { code: "steer-failed" };
}

export function addTokens(a: Tokens | null, b: Tokens | null): Tokens | null {
  if (!a || !b) return a ?? b;
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
  };
}

const AUTOMATION_FACTS = Object.keys(NO_AUTOMATION) as (keyof Automation)[];

function identity(record: SessionRecord) {
  return {
    ...(Object.fromEntries(AUTOMATION_FACTS.map((fact) => [fact, record[fact]])) as Automation),
    id: record.id,
    desig: designation(record),
    name: record.name,
    prompt: record.prompt,
    repoPath: record.repoPath,
    baseBranch: record.baseBranch,
    baseCommit: record.baseCommit,
    branch: record.branch,
    worktreePath: record.worktreePath,
    isolated: !record.terminal,
    terminal: record.terminal,
    plain: record.plain,
    parentId: record.parentId,
    variantGroup: record.variantGroup,
    sandboxProfile: record.sandboxProfile,
    sandboxApplied: record.sandboxProfile,
    egressApplied: record.sandboxProfile === "autonomous",
    sandboxDegraded: false as const,
    egressDegraded: false as const,
    agentProvider: record.agentProvider,
    claudeSessionId: record.conversation?.id ?? "",
    providerSessionId: record.conversation?.id ?? null,
    model: record.model,
    effort: record.effort,
    stage: record.stage,
    terminalId: record.terminalId,
    diffSize: record.diffSize,
    createdAt: record.createdAt,
    updatedAt: record.updatedAt,
    archivedAt: record.archivedAt,
    archiveReason: record.archiveReason,
  };
}
