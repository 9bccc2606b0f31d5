// A Chromium process. It has no debugging port, and ends when the server's end of its pipe closes.
import { spawn } from "node:child_process";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import type { Context } from "../../base/context";
import { Fault } from "../../base/errors";
import { expandHome, makePrivateDir } from "../../base/files";
import { signalProcess } from "../../base/subprocess";
import { agentEnvironment } from "../../herd/sessions/environment";
import { chromiumProgram } from "../settings";
import { DevTools } from "./devtools";

const PROGRAMS = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];
const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--window-size=1280,860",
  "--no-first-run",
  "--no-default-browser-check",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-breakpad",
  "--disable-extensions",
  "--disable-component-extensions-with-background-pages",
  "--disable-dev-shm-usage",
  "--password-store=basic",
  "--use-mock-keychain",
  "--mute-audio",
];
/** Everything goes through the proxy, loopback too, and no name is looked up and no datagram sent beside it. */
const CONFINING_FLAGS = [
  "--proxy-bypass-list=<-loopback>",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
];
/** For a first start on a machine under heavy load. */
const START_MS = 60_000;
/** Time to write its cookies. */
const CLOSE_MS = 5000;
const STDERR_CHARS = 600;

export interface Chromium {
  devtools: DevTools;
  downloads: string;
  exited: Promise<void>;
  close(): Promise<void>;
}

export async function startChromium(context: Context, dir: string, proxyPort?: number): Promise<Chromium> {
  const given = context.settings.get(chromiumProgram);
  const inherited = agentEnvironment(context);
  const found = (given ? [expandHome(given)] : PROGRAMS).map((name) => Bun.which(name, { PATH: inherited.PATH }));
  const program = found.find(Boolean);
  if (!program) {
    const message = `${given ?? "Chromium"} was not found. Install it, or set SHEPHERD_CHROMIUM_BIN to its path.`;
    throw new Fault(422, "program_missing", message);
  }
  const downloads = makePrivateDir(join(dir, "Downloads"));
  const args = [...FLAGS, `--user-data-dir=${join(dir, "data")}`];
  if (proxyPort) args.push(`--proxy-server=http://127.0.0.1:${proxyPort}`, ...CONFINING_FLAGS);
  // Chromium refuses to start its own sandbox as root.
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  // With a home of its own, it has none of the user's certificates, and no other folder to download to.
  const kept = Object.entries(inherited).filter(([name]) => /^(PATH|LANG|LC_\w+|TZ|\w+_proxy)$/i.test(name));
  const child = spawn(program, [...args, "about:blank"], {
    cwd: dir,
    env: { ...Object.fromEntries(kept), HOME: dir },
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
    detached: true,
  });
  const [input, output] = [child.stdio[3] as Writable, child.stdio[4] as Readable];
  const devtools = new DevTools((text) => input.write(`${text}\0`));
  let [stderr, partial] = ["", ""];
  child.stderr?.on("data", (chunk) => (stderr = `${stderr}${chunk}`.slice(-STDERR_CHARS)));
  output.setEncoding("utf8").on("data", (chunk: string) => {
    const texts = chunk.split("\0");
    texts[0] = partial + texts[0];
    partial = texts.pop() ?? "";
    for (const text of texts) devtools.receive(text);
  });
  const kill = (): void => void (child.pid && child.exitCode === null && signalProcess(-child.pid, "SIGKILL"));
  for (const pipe of [input, output]) pipe.on("error", kill);
  const exited = new Promise<void>((resolve) => child.on("exit", () => resolve()).on("error", () => resolve()));
  void exited.then(() => devtools.end("The browser has stopped."));

  const cancelKill = context.clock.after(START_MS, kill);
  await devtools
    .call("Browser.setDownloadBehavior", { behavior: "allow", downloadPath: downloads })
    .catch((cause: unknown) => {
      kill();
      throw new Fault(502, "browser_failed", `${program} did not start: ${stderr.trim()}`, { cause });
    })
    .finally(cancelKill);
  return {
    devtools,
    downloads,
    exited,
    async close() {
      devtools.tell("Browser.close");
      await exited.finally(context.clock.after(CLOSE_MS, kill));
    },
  };
}
