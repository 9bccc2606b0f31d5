// Tailscale, where it is installed: the names under which it serves the HUD, and a mapping for each preview.
import { join } from "node:path";
import { z } from "zod";
import type { Context } from "../../base/context";
import { readTextFile, writePrivateFile } from "../../base/files";
import { log } from "../../base/log";
import { isLoopback } from "../../base/loopback";
import { Serial } from "../../base/serial";
import { type Env, run } from "../../base/subprocess";

/** `tailscale serve` waits for a person where HTTPS is not enabled for the tailnet. */
const TIMEOUT_MS = 5000;

const Web = z.record(
  z.string(),
  z.object({ Handlers: z.record(z.string(), z.object({ Proxy: z.string().optional() })).nullish() }),
);
const Tcp = z.record(z.string(), z.object({ HTTP: z.boolean().optional() }));
const Front = z.object({ TCP: Tcp.nullish(), Web: Web.nullish() });
const ServeStatus = Front.extend({
  Services: z.record(z.string(), Front).nullish(),
  Foreground: z.record(z.string(), Front).nullish(),
}).nullable();
const Status = z.object({ BackendState: z.string(), Self: z.object({ DNSName: z.string() }).nullish() });

async function tailscale(env: Env, ...args: string[]): Promise<string> {
  const { code, stdout, stderr, timedOut } = await run(["tailscale", ...args], { env, timeoutMs: TIMEOUT_MS });
  if (code === 0) return stdout;
  throw new Error(`tailscale ${args[0]}: ${(stderr || stdout).trim() || (timedOut ? "no answer" : `exit ${code}`)}`);
}

async function serveStatus(env: Env): Promise<z.infer<typeof ServeStatus>> {
  return ServeStatus.parse(JSON.parse(await tailscale(env, "serve", "status", "--json")));
}

/** The origins that lead to a loopback port. */
function originsOf(status: z.infer<typeof ServeStatus>, port: number): string[] {
  const fronts = [status, ...Object.values(status?.Services ?? {}), ...Object.values(status?.Foreground ?? {})];
  const leadsHere = (target = ""): boolean => {
    const url = URL.parse(target);
    return url !== null && isLoopback(url.hostname) && url.port === String(port);
  };
  return fronts.flatMap((front) =>
    Object.entries(front?.Web ?? {})
      .filter(([, { Handlers }]) => Object.values(Handlers ?? {}).some(({ Proxy: target }) => leadsHere(target)))
      .map(([address]) => `${front?.TCP?.[address.replace(/.*:/, "")]?.HTTP ? "http" : "https"}://${address}`),
  );
}

export interface Tailnet {
  /** This node's name; null while Tailscale is logged out or stopped. */
  name: string | null;
  hudOrigins: string[];
}

/** Null where Tailscale is not installed. It throws when Tailscale does not answer. */
export async function readTailnet(env: Env, hudPort: number): Promise<Tailnet | null> {
  if (!Bun.which("tailscale", { PATH: env.PATH })) return null;
  const [text, served] = await Promise.all([tailscale(env, "status", "--json", "--peers=false"), serveStatus(env)]);
  const { BackendState: state, Self: self } = Status.parse(JSON.parse(text));
  const name = (state === "Running" && self?.DNSName.replace(/\.$/, "")) || null;
  return { name, hudOrigins: originsOf(served, hudPort) };
}

/** It records each mapping before it makes it, and removes no other. */
export class Mappings {
  private readonly serial = new Serial();
  private readonly file: string;

  constructor(private readonly context: Pick<Context, "env" | "stateDir">) {
    this.file = join(context.stateDir, "tailscale-ports");
  }

  add(port: number): Promise<"ok" | "failed"> {
    const { env } = this.context;
    return this.serial.run("serve", async () => {
      try {
        const status = await serveStatus(env);
        if (originsOf(status, port).some((origin) => origin.endsWith(`:${port}`))) return "ok";
        if (status?.TCP?.[port]) throw new Error("it already serves something else on that port");
        this.record([...this.recorded(), port]);
        await tailscale(env, "serve", "--bg", `--https=${port}`, `http://127.0.0.1:${port}`);
        return "ok";
      } catch (error) {
        log.warn(`Tailscale does not serve the preview on port ${port}: ${(error as Error).message}`);
        return "failed";
      }
    });
  }

  /** Every recorded one by default. One that cannot be removed stays recorded, for the next start. */
  remove(only?: number): Promise<void> {
    const { env } = this.context;
    return this.serial.run("serve", async () => {
      for (const port of this.recorded().filter((it) => it === (only ?? it))) {
        try {
          const isOurs = originsOf(await serveStatus(env), port).some((origin) => origin.endsWith(`:${port}`));
          if (isOurs) await tailscale(env, "serve", `--https=${port}`, "off");
          this.record(this.recorded().filter((other) => other !== port));
        } catch (error) {
          log.warn(`The Tailscale mapping of port ${port} is still there: ${(error as Error).message}`);
        }
      }
    });
  }

  private recorded(): number[] {
    return (readTextFile(this.file) ?? "").split("\n").filter(Boolean).map(Number);
  }

  private record(ports: number[]): void {
    writePrivateFile(this.file, [...new Set(ports)].join("\n"));
  }
}
