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
  const child = spawn(argv, options);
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

function spawn(argv: string[], options: RunOptions): Bun.Subprocess<"ignore" | Uint8Array, "pipe", "pipe"> {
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
    if (Bun.which(program, { PATH: env.PATH })) {
      throw new Fault(409, "folder_missing", `The folder ${cwd} does not exist.`, { cause });
    }
    throw programMissing(program, env);
  }
}

export function programMissing(program: string, env: Env): Fault {
  const message = `\`${program}\` was not found. Install it, or add its folder to PATH (searched: ${env.PATH ?? ""}).`;
  return new Fault(422, "program_missing", message);
}
