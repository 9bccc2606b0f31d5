// The browsers that run: one on each repository's lasting profile, and a throw-away one for each autonomous session.
import { once } from "node:events";
import { rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { Fault } from "../../base/errors";
import { readTextFile, writePrivateFile } from "../../base/files";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import { upstreamProxy } from "../../herd/confinement/allowlist";
import type { Herd } from "../../herd/herd";
import { removeTree } from "../../herd/worktree/disk";
import { createProxy } from "../../sandbox/proxy";
import { browserAllowedHosts } from "../settings";
import { type Chromium, startChromium } from "./chromium";
import { isSentTo, readCookies, writeCookies } from "./cookies";

const IDLE_MS = 15 * 60_000;
/** Of each kind. One holds a few hundred megabytes. */
const MAX_RUNNING = 3;

export interface Place {
  repoPath: string;
  /** For the browser of an autonomous session. */
  confinedId?: string;
}

interface Running extends Place {
  chromium: Chromium;
  users: number;
  usedAt: number;
  cancelIdle(): void;
}

export interface Lease extends Disposable {
  chromium: Chromium;
}

const keyOf = ({ repoPath, confinedId }: Place): string => confinedId ?? repoPath;

export class Pool {
  /** By session id. */
  readonly previewPorts = new Map<string, number>();
  private readonly running = new Map<string, Running>();
  private readonly serial = new Serial();

  constructor(private readonly herd: Herd) {}

  isRunning(place: Place): boolean {
    return this.running.has(keyOf(place));
  }

  /** The browser runs until a while after its last lease is disposed of. */
  lease(place: Place): Promise<Lease> {
    return this.serial.run("", () => this.take(place));
  }

  stop(matches: (place: Place) => boolean): Promise<void> {
    return this.serial.run("", async () => {
      await Promise.all([...this.running.values()].filter(matches).map((browser) => this.close(browser)));
    });
  }

  /** Passes the operator's newest logins on to the repository's autonomous sessions. */
  reseed(repoPath: string): Promise<void> {
    return this.serial.run("", async () => {
      const confined = [...this.running.values()].filter((it) => it.confinedId && it.repoPath === repoPath);
      for (const { chromium } of confined) await this.seed(chromium, repoPath);
    });
  }

  private async take(place: Place): Promise<Lease> {
    const browser = this.running.get(keyOf(place)) ?? (await this.start(place));
    browser.users++;
    browser.cancelIdle();
    const release = (): void => {
      browser.usedAt = this.herd.now();
      if (--browser.users > 0 || this.running.get(keyOf(place)) !== browser) return;
      const stop = (): Promise<void> => this.stop((it) => it === browser && browser.users === 0);
      browser.cancelIdle = this.herd.context.clock.after(IDLE_MS, () => inBackground("Stopping a browser", stop()));
    };
    return { chromium: browser.chromium, [Symbol.dispose]: release };
  }

  private async start(place: Place): Promise<Running> {
    const { repoPath, confinedId } = place;
    const alike = [...this.running.values()].filter((it) => !it.confinedId === !confinedId);
    if (alike.length >= MAX_RUNNING) {
      const [idlest] = alike.filter((it) => it.users === 0).sort((a, b) => a.usedAt - b.usedAt);
      if (!idlest) throw new Fault(429, "browsers_busy", `${MAX_RUNNING} browsers are in use. Try again later.`);
      await this.close(idlest);
    }
    const chromium = await (confinedId ? this.startConfined(repoPath, confinedId) : this.startShared(repoPath));
    const browser: Running = { ...place, chromium, users: 0, usedAt: this.herd.now(), cancelIdle() {} };
    const announce = (): void => this.herd.context.events.publish("browser:changed", { repoPath });
    this.running.set(keyOf(place), browser);
    announce();
    void chromium.exited.then(() => {
      browser.cancelIdle();
      this.running.delete(keyOf(place));
      announce();
    });
    return browser;
  }

  private profile(repoPath: string, ...names: string[]): string {
    const name = `${basename(repoPath)}-${Bun.CryptoHasher.hash("sha256", repoPath, "hex").slice(0, 12)}`;
    return join(this.herd.context.stateDir, "browser-profiles", name, ...names);
  }

  private async startShared(repoPath: string): Promise<Chromium> {
    const chromium = await startChromium(this.herd.context, this.profile(repoPath));
    const saved = this.profile(repoPath, "session-cookies.json");
    await writeCookies(chromium, JSON.parse(readTextFile(saved) ?? "[]"));
    // After a crash, an old copy would undo a logout.
    rmSync(saved, { force: true });
    return chromium;
  }

  private async startConfined(repoPath: string, id: string): Promise<Chromium> {
    const { context } = this.herd;
    const dir = this.confinedDir(id);
    const policy = () => {
      const port = this.previewPorts.get(id);
      const services = port ? [`127.0.0.1:${port}`, `localhost:${port}`] : [];
      return { hosts: context.settings.get(browserAllowedHosts, repoPath), services, upstream: upstreamProxy(context) };
    };
    await removeTree(dir);
    const proxy = createProxy(policy, () => {});
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    let chromium: Chromium | undefined;
    try {
      chromium = await startChromium(context, dir, (proxy.address() as AddressInfo).port);
      await this.seed(chromium, repoPath);
      void chromium.exited.then(() => proxy.close());
      return chromium;
    } catch (error) {
      await chromium?.close();
      proxy.close();
      throw error;
    }
  }

  confinedDir(id = ""): string {
    return join(this.herd.context.stateDir, "browser-contexts", id);
  }

  private async seed(chromium: Chromium, repoPath: string): Promise<void> {
    const hosts = this.herd.context.settings.get(browserAllowedHosts, repoPath);
    if (hosts.length === 0) return;
    using shared = await this.take({ repoPath });
    const cookies = await readCookies(shared.chromium);
    await writeCookies(
      chromium,
      cookies.filter((cookie) => isSentTo(hosts, cookie)),
    );
  }

  private async close({ chromium, repoPath, confinedId }: Running): Promise<void> {
    try {
      if (confinedId) return;
      // Many logins live in cookies that Chromium itself drops at its exit.
      const cookies = (await readCookies(chromium).catch(() => [])).filter((cookie) => cookie.session);
      writePrivateFile(this.profile(repoPath, "session-cookies.json"), JSON.stringify(cookies));
    } finally {
      await chromium.close();
      if (confinedId) await removeTree(this.confinedDir(confinedId));
    }
  }
}
