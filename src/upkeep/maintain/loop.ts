// The maintain loop: reads the bands, and acts on at most one breach in each sweep.
import { resolve } from "node:path";
import { errorMessage } from "../../base/errors";
import { expandHome } from "../../base/files";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import { readIncidents, readLens } from "../lens/lens";
import { DAY_MS, type Parts } from "../parts";
import { applyPatch, commitStaged, openOrWithdraw, readBase, withdraw } from "../publish";
import { maintainAct, maintainLoop, maintainPr, maintainRepo, maintainThresholds } from "../settings";
import type { Shelf } from "../shelf";
import type { MaintainRun, Reading } from "../wire";
import { parseThresholds, readBands } from "./bands";
import { fixDeadCode, measureDeadCode } from "./dead-code";
import { diagnosis } from "./role";

const WINDOW_MS = 7 * DAY_MS;
const COOLDOWN_MS = 14 * DAY_MS;
const LABEL = "shepherd:maintain";
const FIX_TITLE = "chore: remove unused exports";

interface Fix {
  commit: string;
  deed: string;
}

interface Run extends MaintainRun {
  /** Stored before it is pushed, so that a restart goes on with the same commit. */
  fix?: Fix;
}

type Ending = Pick<MaintainRun, "outcome" | "detail"> & Partial<MaintainRun>;

export class MaintainLoop {
  private readonly jobs;
  private readonly serial = new Serial();
  private readonly stopping = new AbortController();
  private readonly repoPath: string | null;

  constructor(
    private readonly parts: Parts,
    readonly readings: Shelf<Reading>,
    readonly runs: Shelf<Run>,
  ) {
    const named = parts.herd.context.settings.get(maintainRepo);
    this.repoPath = named ? resolve(expandHome(named)) : null;
    this.jobs = parts.jobs.runner.define(diagnosis);
    this.jobs.onChange(() => this.poke());
  }

  sweep(): Promise<{ readings: Reading[]; run: MaintainRun | null }> {
    return this.serial.run("sweep", async () => {
      const readings = await this.measure();
      for (const { id } of this.readings.all()) await this.readings.remove(id);
      for (const reading of readings) await this.readings.put(reading);
      const breaches = readings.filter(({ tier }) => tier > 0).sort((a, b) => b.tier - a.tier);
      for (const { id, tier, text } of breaches) log.info(`[maintain] ${id}: tier ${tier}, ${text}`);
      const reading = await this.choose(breaches.filter(({ tier }) => tier > 1));
      const blank = { outcome: null, detail: "", number: null, url: null, endedAt: null };
      const run = reading && (await this.runs.put({ ...blank, id: crypto.randomUUID(), reading }));
      this.announce();
      this.poke();
      return { readings, run };
    });
  }

  poke(): void {
    inBackground(
      "[maintain] A run",
      this.serial.run("run", () => this.pass()),
    );
  }

  interrupt(): void {
    this.stopping.abort();
  }

  stop(): Promise<void> {
    this.interrupt();
    return this.serial.idle();
  }

  private current(): Run | undefined {
    return this.runs.all().find(({ outcome }) => outcome === null);
  }

  private announce(): void {
    this.parts.herd.context.events.publish("maintain:update", { running: this.current() !== undefined });
  }

  private async measure(): Promise<Reading[]> {
    const { herd } = this.parts;
    const { db, settings } = herd.context;
    const since = herd.now() - WINDOW_MS;
    const reviews = await db.selectFrom("review_outcomes").select("errored").where("ts", ">=", since).execute();
    const health = {
      reviews: { total: reviews.length, errors: reviews.filter(({ errored }) => errored).length },
      incidents: await readIncidents(db, since),
      repos: (await readLens(db, "30d", herd.now())).repos,
      deadCode: this.repoPath
        ? await measureDeadCode(herd, this.repoPath, this.stopping.signal).catch(errorMessage)
        : "SHEPHERD_MAINTAIN_REPO is not set",
    };
    return readBands(health, parseThresholds(settings.get(maintainThresholds)), herd.now());
  }

  private async choose(breaches: Reading[]): Promise<Reading | null> {
    if (!this.repoPath || this.current()) return null;
    for (const reading of breaches) {
      const last = this.runs.all().findLast((run) => run.reading.id === reading.id);
      // One that cannot be read may still be open.
      if (!last || !(await this.suppresses(this.repoPath, last).catch(() => true))) return reading;
    }
    return null;
  }

  private async suppresses(repoPath: string, { endedAt, number, outcome }: MaintainRun): Promise<boolean> {
    if (this.parts.herd.now() < (endedAt ?? Infinity) + COOLDOWN_MS) return true;
    if (number === null) return false;
    const forge = await this.parts.pulls.forges.of(repoPath);
    if (outcome === "opened") return (await forge.readHeader(number)).state === "OPEN";
    return (await forge.issues?.read([number]))?.[0]?.isOpen === true;
  }

  private async pass(): Promise<void> {
    const { herd } = this.parts;
    const run = this.current();
    if (!run || this.stopping.signal.aborted) return;
    const ending = await this.advance(run).catch((error): Ending | null =>
      this.stopping.signal.aborted ? null : { outcome: "error", detail: errorMessage(error) },
    );
    if (!ending) return;
    log.info(`[maintain] ${run.reading.id}: ${ending.detail}`);
    await this.runs.put({ ...run, ...ending, endedAt: herd.now() });
    this.announce();
  }

  private async advance(run: Run): Promise<Ending | null> {
    if (this.repoPath && run.fix) return this.fix(this.repoPath, run);
    if (!this.repoPath || !this.parts.herd.context.settings.get(maintainLoop)) {
      await this.jobs.cancel(run.id);
      return { outcome: "skipped", detail: "The loop was turned off." };
    }
    return run.reading.tier === 3 ? this.fix(this.repoPath, run) : this.diagnose(this.repoPath, run);
  }

  private async diagnose(repoPath: string, { id: key, reading }: MaintainRun): Promise<Ending | null> {
    const job = this.jobs.find(key);
    if (!job) {
      const { tip } = await readBase(this.parts, repoPath);
      await this.jobs.ensure({ key, input: reading, repoPath, commit: tip });
      return null;
    }
    if (job.state === "failed") return { outcome: "error", detail: job.failure.message };
    if (job.state !== "done") return null;
    const { title, body } = job.result;
    if (!this.parts.herd.context.settings.get(maintainAct)) {
      return { outcome: "skipped", detail: `would file issue "${title}" (act is off)` };
    }
    const { issues } = await this.parts.pulls.forges.of(repoPath);
    if (!issues) return { outcome: "error", detail: `${repoPath} has no forge to file "${title}" on.` };
    // A restart may have come between filing it and storing that.
    const marker = `<!-- shepherd-maintain ${key} -->`;
    const filed = (await issues.list({ limit: 100 })).issues.find((issue) => issue.body.includes(marker));
    const { number, url } = filed ?? (await issues.create({ title, body: `${body}\n\n${marker}` }));
    await issues.addLabel(number, LABEL).catch((error) => log.warn(`[maintain] Labelling #${number} failed`, error));
    return { outcome: "filed", detail: `filed issue "${title}"`, number, url };
  }

  private async fix(repoPath: string, run: Run): Promise<Ending> {
    const { forge, base, tip } = await readBase(this.parts, repoPath);
    const fix = run.fix ?? (await this.makeFix(repoPath, tip));
    if (!fix) return { outcome: "skipped", detail: `${base} has nothing to fix.` };
    const { commit, deed } = fix;
    const proposal = { repoPath, forge, base, commit, branch: `shepherd/maintain-fix-${run.id.slice(0, 8)}` };
    const { settings } = this.parts.herd.context;
    if (!settings.get(maintainLoop) || !settings.get(maintainPr)) {
      if (run.fix) await withdraw(proposal);
      return { outcome: "skipped", detail: `would open a PR ${deed}` };
    }
    await this.runs.put({ ...run, fix });
    const body = `The output of \`knip --fix\`, ${deed}. The type check passes, and no such finding is left.`;
    const { number, url } = await openOrWithdraw(proposal, { title: FIX_TITLE, body });
    return { outcome: "opened", detail: `opened a PR ${deed}`, number, url };
  }

  private async makeFix(repoPath: string, tip: string): Promise<Fix | null> {
    const fix = await fixDeadCode(this.parts.herd, repoPath, tip, this.stopping.signal);
    if (!fix) return null;
    const target = { repoPath, parent: tip, message: FIX_TITLE };
    const commit = await commitStaged(this.parts, target, (inIndex) => applyPatch(inIndex, fix.patch));
    return commit ? { commit, deed: `removing ${fix.findings} unused exports from ${fix.files.join(", ")}` } : null;
  }
}
