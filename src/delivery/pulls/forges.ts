// Which forge each repository uses, and the one watcher over all of them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isForgeFault } from "../../forge/faults";
import { LocalForge } from "../../forge/local/forge";
import { openForge } from "../../forge/open";
import type { Forge } from "../../forge/types";
import { PrWatcher } from "../../forge/watcher";
import type { Herd } from "../../herd/herd";
import { defaultBranch } from "../../herd/worktree/repos";
import { commonDirOf } from "../../herd/worktree/workspace";
import { planCheck } from "./local-check";
import { repoMode } from "./settings";

/** A new remote, or an edit of forges.json, is noticed when the forge is next wanted after this long. */
const REPROBE_AFTER_MS = 5 * 60_000;

export class Forges {
  readonly watcher: PrWatcher;
  private readonly hosted = new Map<string, { forge: Promise<Forge | null>; at: number }>();
  private readonly local = new Map<string, LocalForge>();

  constructor(private readonly herd: Herd) {
    this.watcher = new PrWatcher({ clock: herd.context.clock });
  }

  /** The same object for as long as the repository's forge is the same. */
  async of(repoPath: string): Promise<Forge> {
    const isLightweight = this.herd.context.settings.get(repoMode, repoPath) === "lightweight";
    return (isLightweight ? null : await this.probe(repoPath)) ?? this.localOf(repoPath);
  }

  /** Where a task must start so as to build on local merges. Null when the usual start does. */
  async unpushedTip(repoPath: string, base: string | undefined): Promise<string | null> {
    if (!existsSync(this.localDir(repoPath))) return null;
    const forge = await this.of(repoPath);
    return forge instanceof LocalForge ? forge.unpushedTip(base ?? (await defaultBranch(repoPath))) : null;
  }

  /** Of the repositories whose forge has been wanted, those that are clones of `owner/name`, in lower case. */
  async clonesOf(slug: string): Promise<{ repoPath: string; forge: Forge }[]> {
    const found = [...this.hosted].map(async ([repoPath, known]) => {
      const forge = await known.forge.catch(() => null);
      return forge && `${forge.repo.owner}/${forge.repo.name}`.toLowerCase() === slug ? [{ repoPath, forge }] : [];
    });
    return (await Promise.all(found)).flat();
  }

  /** Looks again when the forge is next wanted. */
  expire(repoPath: string): void {
    const known = this.hosted.get(repoPath);
    if (known) known.at = -Infinity;
  }

  async stop(): Promise<void> {
    this.watcher.close();
    await this.watcher.idle();
    await Promise.all([...this.local.values()].map((forge) => forge.stop()));
  }

  private probe(repoPath: string): Promise<Forge | null> {
    const { env, clock, stateDir } = this.herd.context;
    const known = this.hosted.get(repoPath);
    if (known && clock.now() < known.at + REPROBE_AFTER_MS) return known.forge;
    const open = async (): Promise<Forge | null> => {
      const before = await known?.forge.catch(() => null);
      const forge = await openForge({ cwd: repoPath, env, clock, cacheDir: join(stateDir, "job-logs") });
      return before?.account === forge.account && Bun.deepEquals(before.repo, forge.repo) ? before : forge;
    };
    const forge = open().catch((error: unknown) => {
      if (isForgeFault(error, "forge_unknown")) return null;
      this.expire(repoPath);
      throw error;
    });
    this.hosted.set(repoPath, { forge, at: clock.now() });
    return forge;
  }

  private localDir(repoPath: string): string {
    const { stateDir } = this.herd.context;
    return join(stateDir, "local-forge", Bun.CryptoHasher.hash("sha256", repoPath, "hex").slice(0, 24));
  }

  private localOf(repoPath: string): LocalForge {
    const { clock } = this.herd.context;
    const forge: LocalForge =
      this.local.get(repoPath) ??
      new LocalForge({
        repoPath,
        commonDir: commonDirOf(repoPath),
        dir: this.localDir(repoPath),
        clock,
        defaultBranch: () => defaultBranch(repoPath),
        plan: (baseOid, branch) => planCheck(this.herd, repoPath, baseOid, branch),
        changed: (number) => this.watcher.invalidate(forge, number),
      });
    this.local.set(repoPath, forge);
    return forge;
  }
}
