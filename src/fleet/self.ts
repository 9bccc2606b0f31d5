// This machine, as the fleet sees it.
import { existsSync } from "node:fs";
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { run } from "../base/subprocess";
import { version } from "../base/version";
import { requireProfile } from "../herd/confinement/profile";
import type { Herd } from "../herd/herd";
import { agentEnvironment } from "../herd/sessions/environment";
import { repoRoot } from "../herd/settings";
import type { Host } from "../herd/wire";
import { listRepos } from "../herd/worktree/repos";
import type { Admission } from "../intake/admission/feature";
import { Projects } from "./projects";
import type { Profile } from "./protocol";
import type { Load } from "./wire";

/** A member probes more often than this. A machine alone probes only when someone asks. */
const TRUSTED_MS = 15 * 60_000;
const PROBE_TIMEOUT_MS = 20_000;
const PLATFORMS: Record<string, string> = { darwin: "macos", win32: "windows" };

export class Self {
  readonly projects = new Projects();
  readonly host: Host;
  /** As last probed. Empty until then. */
  profile: Profile;
  onChange = (): void => {};
  private probing: Promise<Profile> | null = null;
  private probedAt = -Infinity;
  private checkouts = new Map<string, string>();

  constructor(
    private readonly herd: Herd,
    private readonly usage: Admission["usage"],
    identity: Omit<Host, "platform">,
  ) {
    this.host = { ...identity, platform: PLATFORMS[process.platform] ?? process.platform };
    this.profile = { ...this.host, version, cores: availableParallelism(), capabilities: [], projects: {} };
  }

  /** The path of this machine's checkout of a project. */
  checkout(project: string | undefined): string | undefined {
    return this.checkouts.get(project ?? "");
  }

  probe(): Promise<Profile> {
    this.probing ??= this.look().finally(() => (this.probing = null));
    return this.probing;
  }

  async probeIfOld(): Promise<void> {
    if (this.herd.now() - this.probedAt > TRUSTED_MS) await this.probe();
  }

  load(): Omit<Load, "leases"> {
    const agents = this.profile.capabilities.flatMap((it) => /^agent:(.+)/.exec(it)?.[1] ?? []);
    const used = agents.map((agent) => [agent, this.usage.percent(agent)]).filter(([, percent]) => percent !== null);
    return { loadAverage: Math.round((loadavg()[0] ?? 0) * 10) / 10, usage: Object.fromEntries(used) };
  }

  private async look(): Promise<Profile> {
    const [capabilities, projects] = await Promise.all([this.capabilities(), this.findProjects()]);
    this.probedAt = this.herd.now();
    const profile = { ...this.profile, capabilities, projects: Object.fromEntries(projects) };
    if (Bun.deepEquals(profile, this.profile)) return this.profile;
    this.profile = profile;
    this.checkouts = new Map(projects.map(([path, project]) => [project, path] as const).reverse());
    this.onChange();
    return profile;
  }

  private async findProjects(): Promise<[path: string, project: string][]> {
    const found: [string, string][] = [];
    for (const { path } of await listRepos(this.herd.context.settings.get(repoRoot)).catch(() => [])) {
      const project = await this.projects.of(path);
      if (project) found.push([path, project]);
    }
    return found;
  }

  private async capabilities(): Promise<string[]> {
    const env = agentEnvironment(this.herd.context);
    const passes = (test: Promise<unknown>): Promise<boolean> => test.then(Boolean, () => false);
    const apple = async (argv: string[], expected = /./): Promise<boolean> =>
      this.host.platform === "macos" &&
      passes(run(argv, { env, timeoutMs: PROBE_TIMEOUT_MS }).then((it) => it.code === 0 && expected.test(it.stdout)));
    const confines = passes(requireProfile(this.herd, "standard").then(() => true));
    const usualSdks = ["Android/Sdk", "Library/Android/sdk"].map((path) => join(env.HOME ?? "/", path));
    const tests: [string, boolean | Promise<boolean>][] = [
      [`platform:${this.host.platform}`, true],
      ...this.agents(env).map((id): [string, boolean] => [`agent:${id}`, true]),
      ["sandbox:trusted", true],
      ["sandbox:standard", confines],
      ["sandbox:autonomous", confines],
      ["xcode", apple(["xcodebuild", "-version"])],
      ["sdk:macos", apple(["xcrun", "--sdk", "macosx", "--show-sdk-path"])],
      ["sdk:ios", apple(["xcrun", "--sdk", "iphoneos", "--show-sdk-path"])],
      ["ios-simulator", apple(["xcrun", "simctl", "list", "devices", "available"], /iPhone|iPad/)],
      [
        "android-sdk",
        [env.ANDROID_HOME, env.ANDROID_SDK_ROOT, ...usualSdks].some((it) => it && existsSync(join(it, "platforms"))),
      ],
    ];
    return (await Promise.all(tests.map(async ([name, has]) => ((await has) ? [name] : [])))).flat();
  }

  private agents(env: Record<string, string>): string[] {
    try {
      return [...this.herd.providers().values()].filter((provider) => provider.find(env)).map(({ id }) => id);
    } catch {
      // A mistake in agents.toml is reported to whoever starts a task. It must not take the machine out of the fleet.
      return ["claude", "codex"].filter((id) => this.herd.provider(id).find(env));
    }
  }
}
