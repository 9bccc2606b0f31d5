import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { apiClient } from "../../src/base/api-client";
import { packageRoot } from "../../src/base/bundles";
import { withEnvFile } from "../../src/base/env-file";
import { localLoginPath } from "../../src/base/local-login";
import { type Env, run } from "../../src/base/subprocess";
import type { Api } from "../../src/server/api";
import { connectTerminal } from "../../src/terminal/client";
import { cleanEnv, scratch } from "./scratch";
import { until } from "./until";

export const SHEPHERD = join(packageRoot, "bin/shepherd");

export interface CliOptions {
  stdin?: string;
  cwd?: string;
  /** Added to the environment. */
  env?: Env;
  program?: string;
}

/** Runs the real CLI to its end. `json` is its output, parsed. */
export async function runCli(env: Env, args: string[], options: CliOptions = {}) {
  const { stdin, cwd = env.HOME, program = SHEPHERD } = options;
  const result = await run([program, ...args], { stdin, cwd, env: { ...env, ...options.env }, timeoutMs: 100_000 });
  const { code, stdout, stderr, bytes } = result;
  return {
    code,
    stdout,
    stderr,
    bytes,
    get json() {
      if (!stdout) throw new Error(`shepherd ${args.join(" ")} printed nothing (exit ${code}): ${stderr}`);
      return JSON.parse(stdout);
    },
  };
}

/** Runs the real CLI to its end on a terminal. `text` is all that it wrote there. */
async function runCliOnTerminal(env: Env, args: string[]) {
  const chunks: Buffer[] = [];
  const drained = Promise.withResolvers<void>();
  const child = Bun.spawn([SHEPHERD, ...args], {
    cwd: env.HOME,
    env,
    terminal: { data: (_, data) => void chunks.push(Buffer.from(data)), exit: () => drained.resolve() },
  });
  const [code] = await Promise.all([child.exited, drained.promise]);
  child.terminal?.close();
  return { code, text: Buffer.concat(chunks).toString().replaceAll("\r\n", "\n") };
}

// oxlint-disable-next-line typescript/no-explicit-any
type AnyFrame = { event: string; data: any };

/** Opens `/events` and collects its frames. */
export async function collectEvents(url: string, headers: Record<string, string>) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/events`, { headers });
  const frames: AnyFrame[] = [];
  const taken = new Set<AnyFrame>();
  socket.onmessage = (message) => frames.push(JSON.parse(message.data));
  const closed = new Promise<number>((resolve) => socket.addEventListener("close", (event) => resolve(event.code)));
  await new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = () => reject(new Error("/events refused the connection"));
  });
  const close = () => socket.close();
  return {
    socket,
    frames,
    /** Resolves with the close code. */
    closed,
    close,
    [Symbol.dispose]: close,
    /** The first matching frame, past or future, that no earlier `next` returned. */
    async next(matches: (frame: AnyFrame) => unknown) {
      const frame = await until(`a frame matches ${matches}`, () => frames.find((f) => !taken.has(f) && matches(f)));
      taken.add(frame);
      return frame;
    },
  };
}

/**
 * The real `shepherd serve` on free ports and a scratch HOME. `extraEnv` may be a function of that HOME, which can also
 * prepare it. A HOME in `extraEnv` is used instead, and is the caller's to remove.
 */
export async function startServer(extraEnv: Env | ((home: string) => Env | Promise<Env>) = {}, program = SHEPHERD) {
  const folder = scratch();
  const extra = typeof extraEnv === "function" ? await extraEnv(folder.dir) : extraEnv;
  const home = extra.HOME ?? folder.dir;
  const env = {
    ...cleanEnv(home),
    SHEPHERD_PORT: "0",
    SHEPHERD_TMP_SWEEP_DIR: join(home, "tmp"),
    SHEPHERD_NODE_COMPILE_CACHE: join(home, "compile-cache"),
    SHEPHERD_PREVIEW_AUTO_SERVE: "0",
    ...extra,
  } as Record<string, string>;
  let log = "";
  let child: Bun.Subprocess<"ignore", "pipe", "pipe">;

  async function launch(overrides: Env) {
    const from = log.length;
    const started = Promise.withResolvers<void>();
    child = Bun.spawn([program, "serve"], { cwd: home, env: { ...env, ...overrides }, stderr: "pipe" });
    const read = async (stream: ReadableStream) => {
      for await (const text of stream.pipeThrough(new TextDecoderStream())) {
        log += text;
        if (log.includes(" is running at ", from)) started.resolve();
      }
    };
    void Promise.all([child.exited, read(child.stdout), read(child.stderr)]).then(([code]) =>
      started.reject(new Error(`the server exited with ${code}:\n${log.slice(from)}`)),
    );
    await started.promise;
  }

  function end(signal: NodeJS.Signals) {
    child.kill(signal);
    return child.exited;
  }

  await launch({}).catch((error) => {
    folder.remove();
    throw error;
  });
  const loginPath = localLoginPath(await withEnvFile(env));
  const stateDir = dirname(loginPath);
  const { url, ingressUrl, token } = JSON.parse(readFileSync(loginPath, "utf8")) as Record<
    "url" | "ingressUrl" | "token",
    string
  >;
  const ports = { SHEPHERD_PORT: new URL(url).port, SHEPHERD_AGENT_INGRESS_PORT: new URL(ingressUrl).port };
  const apiWith = (bearer: string) =>
    apiClient<Api>((path, init) =>
      fetch(url + path, { ...init, headers: { authorization: `Bearer ${bearer}`, ...init.headers } }),
    );

  async function stop() {
    await end("SIGTERM");
    await Promise.all(
      globSync("{sessions,jobs}/*/*.sock", { cwd: stateDir }).map((path) => closeHost(join(stateDir, path))),
    );
    folder.remove();
  }

  return {
    url,
    ingressUrl,
    home,
    stateDir,
    env,
    /** The local token, which has the full scope and can mint others. */
    token,
    password: env.SHEPHERD_PASSWORD ?? /^Password: (\S+)/m.exec(log)?.[1] ?? "",
    api: apiWith(token),
    apiWith,
    cli: (args: string[], options?: CliOptions) => runCli(env, args, { program, ...options }),
    cliOnTerminal: (args: string[]) => runCliOnTerminal(env, args),
    events: () => collectEvents(url, { authorization: `Bearer ${token}` }),
    get log() {
      return log;
    },
    get pid() {
      return child.pid;
    },
    kill9: () => end("SIGKILL"),
    /** Resolves with the exit code. */
    terminate: () => end("SIGTERM"),
    /** Stops the server if it runs, and starts it on the same ports. */
    async restart(overrides: Env = {}) {
      await end("SIGTERM");
      await launch({ ...ports, ...overrides });
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

async function closeHost(socketPath: string) {
  await (await connectTerminal(socketPath))?.close();
}
