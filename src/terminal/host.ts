import { Fault, toFault } from "../base/errors";
import { Audience, type HostLink, MAX_BACKLOG_BYTES } from "./audience";
import { Emulator } from "./emulator";
import { Link } from "./link";
import { Program } from "./program";
import { clampSize, type FromHost, PROTOCOL_VERSION, type Question, type ToHost } from "./protocol";
import { readInput, WholeSequences, withoutQueries } from "./sequences";
import { StatusRecords } from "./status";
import type { TerminalSpec, TerminalState } from "./types";

/** Output has paused after this long: a screen is drawn in several writes. */
const QUIET_MS = 50;
/** How often output that never pauses is announced. */
const BUSY_NOTICE_MS = 500;
/** Rebuilding a full scrollback takes some tens of milliseconds, so it is packed only when a pause looks like lasting. */
const IDLE_MS = 5000;

interface HostOwner {
  /** A server has come or gone, or has seen the socket's folder change. */
  checkSocket(watched: boolean): void;
  close(): void;
}

function inputRefused(): Fault {
  return new Fault(413, "terminal_input_full", "That is more input than the program in the terminal is reading.");
}

/** One program, its screen, and everyone who is connected to them. */
export class Host {
  readonly program: Program;
  private readonly emulator: Emulator;
  private readonly audience: Audience;
  private readonly state: TerminalState;
  private readonly sequences = new WholeSequences();
  private readonly records = new StatusRecords();
  /** Servers, each with whether it has missed a change by not reading. */
  private readonly servers = new Map<HostLink, boolean>();
  private guard = 0;
  private quietTimer: Timer | null = null;
  private readonly idleTimer = setTimeout(() => this.rest(), IDLE_MS);
  private unannouncedSince = 0;

  constructor(
    spec: TerminalSpec,
    private readonly owner: HostOwner,
  ) {
    const size = clampSize(spec);
    this.program = new Program(spec, size, {
      output: (bytes) => this.output(bytes),
      exit: (code) => this.change({ exit: { code, at: Date.now() } }),
    });
    this.emulator = new Emulator(size, {
      reply: (text) => this.program.hasRoomFor(text) && this.program.write(text),
      record: (body) => {
        if (!this.records.apply(body, Date.now())) return;
        this.guard++;
        this.change({ status: this.records.status, turns: this.records.turns });
      },
    });
    this.audience = new Audience(size, {
      snapshot: () => this.emulator.snapshot(),
      resize: (next) => {
        this.emulator.resize(next);
        this.program.resize(next);
        this.idleTimer.refresh();
      },
    });
    const startedAt = Date.now();
    this.state = {
      hostPid: process.pid,
      pid: this.program.pid,
      startedAt,
      status: null,
      turns: 0,
      exit: null,
      inputs: 0,
      lastOutputAt: startedAt,
      lastTypedId: null,
    };
  }

  accept(): HostLink {
    const link: HostLink = new Link({
      message: (message) => this.message(link, message),
      data: (bytes) => this.input(link, bytes),
      drain: () => {
        this.audience.catchUp(link);
        if (!this.servers.get(link)) return;
        this.servers.set(link, false);
        link.send({ type: "state", state: this.state });
        link.send({ type: "output", at: this.state.lastOutputAt });
      },
      close: () => {
        this.audience.leave(link);
        if (this.servers.delete(link)) this.owner.checkSocket(this.servers.size > 0);
      },
    });
    return link;
  }

  private rest(): void {
    if (this.quietTimer) return;
    this.emulator.pack();
    Bun.gc(true);
    Bun.shrink();
  }

  private message(link: HostLink, message: ToHost): void {
    if (message.type === "watch" || message.type === "view") {
      link.send({ type: "hello", version: PROTOCOL_VERSION, state: this.state });
    }
    switch (message.type) {
      case "watch":
        this.servers.set(link, false);
        return this.owner.checkSocket(true);
      case "view":
        return this.audience.join(link, message.size, message.role);
      case "resize":
        return this.audience.resized(link, message.size);
      case "check-socket":
        return this.owner.checkSocket(this.servers.size > 0);
      case "close":
        return this.owner.close();
      case "ask":
        try {
          link.send({ type: "answer", serial: message.serial, value: this.answer(message.question) });
        } catch (error) {
          const { status, code, message: text } = toFault(error);
          link.send({ type: "answer", serial: message.serial, error: { status, code, message: text } });
        }
    }
  }

  private answer(question: Question): unknown {
    switch (question.type) {
      case "screen":
        return { ...this.emulator.screen(), guard: this.guard };
      case "text":
        this.idleTimer.refresh();
        return this.emulator.text(question.lines);
      case "type": {
        const { data, id, guard = this.guard } = question;
        if (id !== undefined && id === this.state.lastTypedId) return true;
        if (guard !== this.guard) return false;
        if (!this.program.hasRoomFor(data)) throw inputRefused();
        if (!this.program.write(data)) return false;
        if (id !== undefined) this.change({ lastTypedId: id });
        return true;
      }
      default:
        throw new Fault(501, "terminal_too_old", "This session's terminal is too old for that. Restart the session.");
    }
  }

  private input(link: HostLink, bytes: Buffer): void {
    const { input, typed } = readInput(bytes);
    if (!this.program.hasRoomFor(input)) return link.send({ type: "input-refused" });
    if (typed) this.audience.typed(link);
    if (input.length === 0 || !this.program.write(input as Buffer<ArrayBuffer>) || !typed) return;
    this.guard++;
    this.change({ inputs: this.state.inputs + 1 });
  }

  private output(bytes: Uint8Array): void {
    const text = this.sequences.push(bytes);
    if (text === "") return;
    const now = Date.now();
    this.state.lastOutputAt = now;
    if (!this.audience.isEmpty) this.audience.show(withoutQueries(text));
    this.emulator.write(text);

    this.unannouncedSince ||= now;
    if (now - this.unannouncedSince >= BUSY_NOTICE_MS) this.announceOutput();
    this.quietTimer ??= setTimeout(() => this.checkQuiet(), QUIET_MS);
  }

  private checkQuiet(): void {
    const left = this.state.lastOutputAt + QUIET_MS - Date.now();
    // More than the whole pause is left only when the clock was set back.
    this.quietTimer = left > 0 && left <= QUIET_MS ? setTimeout(() => this.checkQuiet(), left) : null;
    if (this.quietTimer) return;
    this.announceOutput();
    this.idleTimer.refresh();
  }

  private announceOutput(): void {
    this.unannouncedSince = 0;
    this.tellServers({ type: "output", at: this.state.lastOutputAt });
  }

  private change(fields: Partial<TerminalState>): void {
    this.tellServers({ type: "state", state: Object.assign(this.state, fields) });
  }

  private tellServers(message: FromHost): void {
    for (const link of this.servers.keys()) {
      if (link.backlog > MAX_BACKLOG_BYTES) this.servers.set(link, true);
      else link.send(message);
    }
  }
}
