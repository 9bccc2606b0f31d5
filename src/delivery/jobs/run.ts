// One job from its launch, or its adoption, until its agent has come to rest.
import { errorMessage } from "../../base/errors";
import { log } from "../../base/log";
import { truncate } from "../../base/text";
import type { Herd } from "../../herd/herd";
import { connectTerminal } from "../../terminal/client";
import type { Screen, Terminal } from "../../terminal/types";
import { cleanUp, jobPaths, launchJob, RESULT_TOOL, readTranscript } from "./agent";
import { type Move, nextMove, type Sent } from "./decide";
import type { JobFacts, JobFailure, Outcome, Role } from "./role";
import { isInflight, type JobRecord, type JobStore } from "./store";

/** A job whose host is gone, as after a reboot, starts again. One that keeps losing it does not. */
const MAX_LAUNCHES = 3;
/** After a restart, time to ask again for a result that found no server. */
const ADOPTION_GRACE_MS = 120_000;
/** After its result, time for the agent to end its turn, which is when it has written down all its tokens. */
const WIND_DOWN_MS = 10_000;
/** Both CLIs write the end of a turn to the screen and the transcript within about 100 ms of reporting it. */
const LAG_MS = 200;
const OUTPUT_LINES = 60;
const OUTPUT_CHARS = 6000;
const REMINDER = `No result has arrived from you. Call the ${RESULT_TOOL} tool now, also if an earlier call failed.`;

/** What a run needs of the runner. */
export interface Ledger {
  store: JobStore;
  /** Each does nothing once the job has been cancelled. */
  change(record: JobRecord, changes: Partial<Omit<JobRecord, "job">>, facts?: Partial<JobFacts>): Promise<void>;
  /** False if the job had already ended. */
  settle(record: JobRecord, outcome: Outcome<unknown>): Promise<boolean>;
}

export class Run {
  toolFetchedAt: number | null = null;
  /** `leave` lets the agent run on, for the next server to adopt. */
  private ending: "cancel" | "leave" | null = null;
  private terminal: Terminal | null = null;
  private isLost = false;
  private reminded = false;
  private promptSince: number | null = null;
  private change = Promise.withResolvers<void>();

  constructor(
    private readonly herd: Herd,
    private readonly ledger: Ledger,
    private readonly role: Role<unknown, unknown>,
    readonly record: JobRecord,
  ) {}

  wake(): void {
    this.change.resolve();
  }

  end(how: "cancel" | "leave"): void {
    this.ending ??= how;
    this.wake();
  }

  async perform(): Promise<void> {
    try {
      while (!this.ending && isInflight(this.record.job)) {
        const terminal = (await this.adopt()) ?? (await this.launch());
        if (terminal) await this.watch(terminal);
      }
      if (!this.ending && this.terminal && !this.isLost) await this.windDown(this.terminal);
    } catch (error) {
      log.warn(`The ${this.role.name} job ${this.record.job.id} broke off`, error);
      await this.fail({ code: "lost", message: errorMessage(error), output: "" });
    } finally {
      this.terminal?.disconnect();
      if (this.ending !== "leave" || !isInflight(this.record.job)) await cleanUp(this.herd, this.record.job.id);
    }
  }

  /** An agent that has no prompt yet is replaced: it may have looked for its tool while there was no server. */
  private async adopt(): Promise<Terminal | null> {
    return this.record.sent && connectTerminal(jobPaths(this.herd, this.record.job.id).socket);
  }

  private async launch(): Promise<Terminal | null> {
    const { herd, record, ledger } = this;
    if (record.launches >= MAX_LAUNCHES) {
      return this.fail({ code: "lost", message: `Its terminal was lost ${MAX_LAUNCHES} times.`, output: "" });
    }
    if (record.launches > 0) await cleanUp(herd, record.job.id);
    Object.assign(this, { toolFetchedAt: null, reminded: false, promptSince: null, terminal: null });
    await ledger.change(record, { launches: record.launches + 1, sent: null }, { startedAt: herd.now() });
    await ledger.settle(record, { state: "running" });
    try {
      const { terminal, conversation } = await launchJob(herd, record.job, this.role);
      this.terminal = terminal;
      await ledger.change(record, { conversation });
      return terminal;
    } catch (error) {
      return this.fail({ code: "refused", message: errorMessage(error), output: "" });
    }
  }

  private async watch(terminal: Terminal): Promise<void> {
    const { herd, record, role } = this;
    Object.assign(this, { terminal, isLost: false });
    terminal.onChange((change) => {
      if (change === "lost") this.isLost = true;
      this.wake();
    });
    const limit = typeof role.timeLimitMs === "number" ? role.timeLimitMs : herd.context.settings.get(role.timeLimitMs);
    const grace = record.sent ? herd.now() + Math.min(limit, ADOPTION_GRACE_MS) : 0;
    const deadline = Math.max((record.job.startedAt ?? 0) + limit, grace);
    while (!this.ending && !this.isLost && isInflight(record.job)) {
      await this.step(terminal, deadline).catch((error) => (this.isLost ? null : Promise.reject(error)));
    }
  }

  private async step(terminal: Terminal, deadline: number): Promise<void> {
    const { herd, record, toolFetchedAt, reminded } = this;
    const { state } = terminal;
    const isWorking = state.status?.state === "working" && !state.exit;
    const screen = isWorking ? null : await terminal.screen();
    const reading = screen ? herd.provider(record.job.provider).readScreen(screen) : ({ kind: "unknown" } as const);
    const isAsking = reading.kind === "menu" || terminal.state.status?.state === "blocked";
    const promptSince = isAsking ? (this.promptSince ?? herd.now()) : null;
    this.promptSince = promptSince;
    const facts = {
      terminal: terminal.state,
      reading,
      promptSince,
      toolFetchedAt,
      reminded,
      sent: record.sent,
      deadline,
    };
    const move = nextMove(facts, herd.now());
    if (move.act === "wait") await this.sleep(move.until);
    else if (move.act === "fail") await this.failAt(terminal, move);
    else if (screen) await this.act(terminal, screen, move);
  }

  private async act(terminal: Terminal, screen: Screen, move: Exclude<Move, { act: "wait" | "fail" }>): Promise<void> {
    const { herd, record, ledger } = this;
    const { guard } = screen;
    if (move.act === "trust") {
      this.promptSince = null;
      await terminal.type(move.keys, { guard });
    } else if (move.act === "press-enter") {
      await ledger.change(record, { sent: { ...move.sent, enters: move.sent.enters + 1 } });
      await terminal.type("\r", { guard });
    } else {
      const fresh = { at: herd.now(), turns: terminal.state.turns, enters: 0 };
      const { id, kind } = move.act === "type" ? move.sent : { id: crypto.randomUUID(), kind: move.kind };
      const sent: Sent = { id, kind, ...fresh };
      const text = kind === "brief" ? await ledger.store.prompt(record.job.id) : REMINDER;
      await ledger.change(record, { sent });
      this.reminded = kind === "reminder";
      const keys = herd.provider(record.job.provider).steerKeys(text, { asCommand: false, screen });
      await terminal.type(keys, { id, guard });
    }
  }

  private async failAt(terminal: Terminal, { code, message }: Extract<Move, { act: "fail" }>): Promise<void> {
    await this.catchUp(terminal);
    const output = (await terminal.text(OUTPUT_LINES)).trim().slice(-OUTPUT_CHARS);
    const failure = code === "agent-error" ? (await this.transcript(terminal))?.failure : null;
    await this.fail({
      code: failure?.reason === "usage_limit" ? "usage-limit" : code,
      message: truncate(failure?.message ?? message, OUTPUT_CHARS),
      output,
    });
  }

  private async fail(failure: JobFailure): Promise<null> {
    await this.ledger.settle(this.record, { state: "failed", failure });
    return null;
  }

  private async windDown(terminal: Terminal): Promise<void> {
    const until = this.herd.now() + (this.record.job.state === "done" ? WIND_DOWN_MS : 0);
    const isWorking = (): boolean => terminal.state.status?.state === "working" && !terminal.state.exit && !this.isLost;
    for (;;) {
      while (isWorking() && !this.ending && this.herd.now() < until) await this.sleep(until);
      const tokens = (await this.transcript(terminal))?.tokens;
      // A transcript that counts nothing has not been told; no request is free. On a busy machine it is written late.
      if (tokens && Object.values(tokens).some(Boolean)) return this.ledger.change(this.record, {}, { tokens });
      if (this.ending || this.isLost || terminal.state.exit || this.herd.now() >= until) return;
      await this.sleep(this.herd.now() + LAG_MS);
    }
  }

  private async transcript(terminal: Terminal): ReturnType<typeof readTranscript> {
    await this.catchUp(terminal);
    return readTranscript(this.herd, this.record.job, this.record.conversation, terminal.state);
  }

  private async catchUp(terminal: Terminal): Promise<void> {
    const writtenAt = (terminal.state.status?.at ?? 0) + LAG_MS;
    while (!this.ending && this.herd.now() < writtenAt) await this.sleep(writtenAt);
  }

  /** Returns early for anything that has happened since the last sleep. */
  private async sleep(until: number): Promise<void> {
    const cancel = this.herd.context.clock.after(until - this.herd.now(), () => this.wake());
    await this.change.promise;
    this.change = Promise.withResolvers();
    cancel();
  }
}
