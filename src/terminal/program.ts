import { errorCode, errorMessage, Fault } from "../base/errors";
import { programMissing } from "../base/subprocess";
import { endProcesses, type ProcessRef, sessionMembers, startTime, withDescendants } from "./processes";
import { MAX_UNREAD_INPUT_BYTES, type Size } from "./protocol";
import type { TerminalSpec } from "./types";

/** How long after the program's exit its last output may take, when a child of it keeps the terminal open. */
const LAST_OUTPUT_MS = 100;
/**
 * Bun queues without limit what the program does not read, and tells only when such a queue has emptied. Input that
 * was read at once is never reported, so it is written off at a rate above any typing or mouse movement.
 */
const INPUT_WRITE_OFF_BYTES_PER_MS = 1;

interface ProgramListener {
  output(bytes: Uint8Array): void;
  exit(code: number): void;
}

/** The program on its pseudo-terminal. */
export class Program {
  private readonly child: Bun.Subprocess;
  private leftBehind: Promise<ProcessRef[]> | null = null;
  private unreadBytes = 0;
  private lastInputAt = 0;

  constructor(spec: TerminalSpec, size: Size, listener: ProgramListener) {
    const hungUp = Promise.withResolvers<void>();
    try {
      // Options given inline, unlike a ready-made Bun.Terminal, make it the controlling terminal.
      this.child = Bun.spawn(spec.argv, {
        cwd: spec.cwd,
        env: { TERM: "xterm-256color", ...spec.env },
        terminal: {
          ...size,
          data: (_, bytes) => listener.output(bytes),
          drain: () => (this.unreadBytes = 0),
          exit: () => hungUp.resolve(),
        },
      });
    } catch (error) {
      throw startFault(spec, error);
    }
    void this.child.exited.then(async (code) => {
      this.leftBehind = sessionMembers(this.pid).catch(() => []);
      await Promise.race([hungUp.promise, Bun.sleep(LAST_OUTPUT_MS)]);
      listener.exit(code);
    });
  }

  get pid(): number {
    return this.child.pid;
  }

  private get terminal(): Bun.Terminal | null {
    return this.child.terminal?.closed === false ? this.child.terminal : null;
  }

  hasRoomFor(input: string | Uint8Array): boolean {
    const now = performance.now();
    this.unreadBytes = Math.max(0, this.unreadBytes - (now - this.lastInputAt) * INPUT_WRITE_OFF_BYTES_PER_MS);
    this.lastInputAt = now;
    return this.unreadBytes + Buffer.byteLength(input) <= MAX_UNREAD_INPUT_BYTES;
  }

  /** False when the program is gone. */
  write(input: string | Uint8Array<ArrayBuffer>): boolean {
    if (this.leftBehind || !this.terminal) return false;
    this.unreadBytes += Buffer.byteLength(input);
    this.terminal.write(input);
    return true;
  }

  resize({ cols, rows }: Size): void {
    this.terminal?.resize(cols, rows);
  }

  async end(): Promise<void> {
    const started = await startTime(this.pid);
    const roots = this.leftBehind ? await this.leftBehind : [{ pid: this.pid, started: started ?? "" }];
    await endProcesses(await withDescendants(roots), { signal: "SIGHUP" });
    // What it started while it was being ended.
    await Promise.race([this.child.exited, Bun.sleep(LAST_OUTPUT_MS)]);
    await endProcesses(await withDescendants((await this.leftBehind) ?? []), { signal: "SIGHUP" });
  }
}

function startFault({ argv: [program = ""], cwd, env }: TerminalSpec, cause: unknown): Fault {
  const { existsSync, statSync } = process.getBuiltinModule("node:fs");
  if (!existsSync(cwd) || !statSync(cwd).isDirectory()) {
    return new Fault(409, "folder_missing", `The folder ${cwd} does not exist.`);
  }
  const code = errorCode(cause) ?? "";
  const found = Bun.which(program, { PATH: env.PATH ?? "", cwd });
  if (code === "ENOENT" && !found && !existsSync(program)) return programMissing(program, env);
  const reasons: Record<string, string> = {
    ENOENT: found ? "the interpreter that its first line names is missing" : "it is not executable",
    EACCES: "it is not executable",
    ENOEXEC: "it is not a program for this machine",
    E2BIG: "its arguments and environment are too long",
  };
  return new Fault(422, "program_unstartable", `\`${program}\` cannot start: ${reasons[code] ?? errorMessage(cause)}.`);
}
