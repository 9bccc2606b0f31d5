import type { AgentProvider, TranscriptSummary } from "../../agents/provider";
import type { Terminal } from "../../terminal/types";
import type { SteerRow } from "../tables";
import type { Session, WaitingFor } from "../wire";
import type { Facts, View } from "./projection";
import type { SessionRecord } from "./record";

type Resource = "terminal" | "transcript" | "wake" | "settle" | "edited" | "status" | "usage-reset";

/** An active session in memory: its record, its terminal, and what has been observed since the server started. */
export class LiveSession implements Facts {
  terminal: Terminal | null = null;
  /** Why there is no terminal. */
  absence: "gone" | "unknown" = "unknown";
  hostSince: number;
  screen: Facts["screen"] = null;
  /** There was output after the screen was last read. */
  screenChanged = true;
  /** When a reading last found other text on the screen. */
  screenMovedAt = 0;
  /** From when the menu on screen takes keys. */
  menuReadyAt = 0;
  transcript: TranscriptSummary | null;
  watchedTranscript: string | null = null;
  settled = true;
  expectsTurn = false;
  activeUntil = 0;
  quietUntil = 0;
  interruptAgainAt = 0;
  activity: Session["activity"] = null;
  subagents: Session["subagents"] = [];
  askedCommands: string[] = [];
  /** Steers that are not settled, oldest first. */
  pending: SteerRow[] = [];
  waitingFor: WaitingFor | null = null;
  worktreeMissing = false;
  /** Whether a turn is under way, as far as we have acted on it. */
  inTurn = false;
  turnsSeen: number;
  /** A turn has ended, and is still to be announced. */
  turnEnded = false;
  /** A hook has named the conversation during this turn. */
  hooked = false;
  /** The text that began the turn, for the label of its checkpoint. */
  lastPrompt: string | null = null;
  settleTicket = 0;
  measureQueued = false;
  /** The terminal whose trust dialog we have answered. */
  trustedTerminal = 0;
  autoRevives = 0;
  passQueued = false;
  /** How many changes of its lifecycle are under way. */
  transitions = 0;
  /** The connection to its host has broken, and we have not yet looked why. */
  linkLost = false;
  /** What clients have been told; null until the session is announced. */
  view: View | null = null;
  private readonly resources = new Map<Resource, () => void>();

  constructor(
    public record: SessionRecord,
    /** Null for a shell, and for a declared agent that agents.toml no longer has. */
    public provider: AgentProvider | null,
    now: number,
  ) {
    this.hostSince = now;
    this.transcript = record.transcript;
    this.turnsSeen = record.turnsSeen;
  }

  get id(): string {
    return this.record.id;
  }

  /** Clients keep the last view, instead of seeing a terminal gone that is only being replaced or found again. */
  get frozen(): boolean {
    return this.transitions > 0 || this.linkLost;
  }

  get host(): Facts["host"] {
    return this.terminal?.state ?? this.absence;
  }

  /** The terminal, while an agent runs in it. */
  get agent(): Terminal | null {
    const { terminal, record } = this;
    return terminal && !terminal.state.exit && record.stage === "agent" && !record.terminal ? terminal : null;
  }

  /** Takes charge of a timer, listener or watcher, releasing the one that it replaces. */
  own(resource: Resource, release: (() => void) | null): void {
    this.resources.get(resource)?.();
    if (release) this.resources.set(resource, release);
    else this.resources.delete(resource);
  }

  owns(resource: Resource): boolean {
    return this.resources.has(resource);
  }

  releaseAll(): void {
    for (const resource of this.resources.keys()) this.own(resource, null);
    this.watchedTranscript = null;
  }
}
