import { errorCode, Fault } from "./errors";

export type Env = Record<string, string | undefined>;

export interface RunOptions {
  cwd?: string;
  /** The whole environment; this process's own by default. */
  env?: Env;
  stdin?: string | Uint8Array;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** The process is ended once it has written more than this. */
  maxBytes?: number;
}

export interface RunResult {
  /** 128 + the signal's number when one ended it. */
  code: number;
  bytes: Uint8Array;
  readonly stdout: string;
  stderr: string;
  timedOut: boolean;
}

/** Runs a program to its end, without a shell. A non-zero exit is a result, not an error. */
export async function run(argv: string[], options: RunOptions = {}): Promise<RunResult> {
  const child = process.versions.bun ? spawn(argv, options) : await spawnOnNode(argv, options);
  let timedOut = false;
  // The whole group: a grandchild such as ssh would hold the pipes open after its parent died.
  const stop = (): void => void signalProcess(-child.pid, "SIGKILL");
  const expire = (): void => {
    timedOut = true;
    stop();
  };
  const timer = options.timeoutMs === undefined ? undefined : setTimeout(expire, options.timeoutMs);
  options.signal?.addEventListener("abort", stop);
  if (options.signal?.aborted) stop();
  try {
    const [buffer, stderr, code] = await Promise.all([
      new Response(child.stdout).arrayBuffer(),
      new Response(child.stderr).text(),
      child.exited,
    ]);
    const bytes = new Uint8Array(buffer);
    return {
      code,
      bytes,
      stderr,
      timedOut,
      get stdout() {
        return new TextDecoder().decode(bytes);
      },
    };
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", stop);
  }
}

/** Signals a process, or a group by its negated id. False when there is none, or it is not ours. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (errorCode(error) === "ESRCH" || errorCode(error) === "EPERM") return false;
    throw error;
  }
}

interface Child {
  pid: number;
  stdout: ReadableStream;
  stderr: ReadableStream;
  exited: Promise<number>;
}

function spawn(argv: string[], options: RunOptions): Child {
  const { cwd, env = process.env, stdin, maxBytes } = options;
  try {
    return Bun.spawn(argv, {
      cwd,
      env,
      stdin: typeof stdin === "string" ? new TextEncoder().encode(stdin) : (stdin ?? "ignore"),
      stdout: "pipe",
      stderr: "pipe",
      maxBuffer: maxBytes,
      // Its own session also means no terminal, so nothing can stop to ask for a password.
      detached: true,
    });
  } catch (cause) {
    if (errorCode(cause) !== "ENOENT") throw cause;
    const [program = ""] = argv;
    throw Bun.which(program, { PATH: env.PATH }) ? folderMissing(cwd) : programMissing(program, env);
  }
}

/** For the library exports, which also run on Node. */
async function spawnOnNode([program = "", ...args]: string[], options: RunOptions): Promise<Child> {
  const { cwd, env = process.env, stdin, maxBytes = Infinity } = options;
  const [{ spawn: start }, { once }, { existsSync }, { constants }, { Readable }] = await Promise.all([
    import("node:child_process"),
    import("node:events"),
    import("node:fs"),
    import("node:os"),
    import("node:stream"),
  ]);
  const child = start(program, args, { cwd, env, detached: true });
  await once(child, "spawn").catch((cause: unknown) => {
    if (errorCode(cause) !== "ENOENT") throw cause;
    throw cwd && !existsSync(cwd) ? folderMissing(cwd) : programMissing(program, env);
  });
  const exited = new Promise<number>((resolve) => {
    child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? "SIGKILL"]));
  });
  // A program may end without reading its input.
  child.stdin.on("error", () => {}).end(stdin);
  let written = 0;
  const read = (stream: typeof child.stdout): ReadableStream => {
    stream.on("data", (chunk: Uint8Array) => (written += chunk.length) > maxBytes && child.kill());
    return Readable.toWeb(stream) as unknown as ReadableStream;
  };
  return { pid: child.pid as number, stdout: read(child.stdout), stderr: read(child.stderr), exited };
}

function folderMissing(cwd: string | undefined): Fault {
  return new Fault(409, "folder_missing", `The folder ${cwd} does not exist.`);
}

export function programMissing(program: string, env: Env): Fault {
  const message = `\`${program}\` was not found. Install it, or add its folder to PATH (searched: ${env.PATH ?? ""}).`;
  return new Fault(422, "program_missing", message);
}
