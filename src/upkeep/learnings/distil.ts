// Runs the distiller, and files what it finds as proposals.
import { Fault } from "../../base/errors";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import { stripControls } from "../../base/text";
import { readSignals } from "../lens/lens";
import { DAY_MS, type Parts } from "../parts";
import { distillerInterval, learningsEnabled } from "../settings";
import type { Shelf } from "../shelf";
import type { Book } from "./book";
import { type Distillate, distiller } from "./role";

const LEAST_SIGNALS = 5;
/** Keeps a daily run from missing its turn by seconds, or by a change of the clocks. */
const SLACK_MS = 2 * 3600_000;

export interface DistillerState {
  /** The repository's path. */
  id: string;
  /** Of the job whose result has yet to be filed. */
  key: string | null;
  startedAt: number;
  failures: number;
  error: string | null;
}

const sameWords = (rule: string): string => rule.toLowerCase().replace(/[\s\p{P}]+/gu, "");

export class Distillery {
  private readonly jobs;
  readonly serial = new Serial();

  constructor(
    private readonly parts: Parts,
    private readonly book: Book,
    readonly states: Shelf<DistillerState>,
  ) {
    this.jobs = parts.jobs.runner.define(distiller);
    this.jobs.onChange(({ repoPath }) => this.poke(repoPath));
  }

  poke(repoPath: string): void {
    const work = this.serial.run(repoPath, () => this.collect(repoPath));
    inBackground("Filing learnings", work);
  }

  begin(repoPath: string): Promise<void> {
    return this.serial.run(repoPath, async () => {
      const { herd } = this.parts;
      const state = this.states.get(repoPath);
      if (state?.key) return;
      const signals = await readSignals(herd.context.db, repoPath);
      if (signals.length < LEAST_SIGNALS) {
        const message = `The distiller needs ${LEAST_SIGNALS} signals, and this repository has ${signals.length}.`;
        throw new Fault(409, "too_few_signals", message);
      }
      const key = crypto.randomUUID();
      await this.states.put({ failures: 0, error: null, ...state, id: repoPath, key, startedAt: herd.now() });
      const input = { signals, known: this.book.of(repoPath) };
      await this.jobs.ensure({ key, input, repoPath, commit: null }).finally(() => this.poke(repoPath));
      this.book.announce();
    });
  }

  async beginDue(): Promise<void> {
    const { db, settings, clock } = this.parts.herd.context;
    const repos = await db
      .selectFrom("signals")
      .select(({ fn }) => ["repoPath", fn.max("ts").as("newest")])
      .where("repoPath", "!=", "")
      .groupBy("repoPath")
      .having(({ fn }) => fn.countAll(), ">=", LEAST_SIGNALS)
      .execute();
    for (const { repoPath, newest } of repos) {
      const { startedAt = 0, failures = 0 } = this.states.get(repoPath) ?? {};
      const isDue = clock.now() - startedAt >= settings.get(distillerInterval) * DAY_MS - SLACK_MS;
      if (!isDue || (newest <= startedAt && failures === 0) || !settings.get(learningsEnabled, repoPath)) continue;
      await this.begin(repoPath).catch((error) => log.warn(`Distilling ${repoPath} failed`, error));
    }
  }

  private async collect(repoPath: string): Promise<void> {
    const state = this.states.get(repoPath);
    if (!state?.key) return;
    const job = this.jobs.find(state.key);
    if (job?.state === "queued" || job?.state === "running") return;
    if (job?.state === "done") await this.file(repoPath, job.result);
    const error = job?.state === "done" ? null : job?.state === "failed" ? job.failure.message : "It never started.";
    await this.states.put({ ...state, key: null, error, failures: error ? state.failures + 1 : 0 });
    this.book.announce();
  }

  /** Filing the same result twice changes nothing. */
  private async file(repoPath: string, result: Distillate): Promise<void> {
    const { book } = this;
    const { herd } = this.parts;
    const real = new Set((await readSignals(herd.context.db, repoPath)).map(({ id }) => id));
    const own = (id: string) => book.of(repoPath).find((it) => it.id === id);
    for (const draft of [...result.additions.map((it) => ({ ...it, id: "" })), ...result.updates]) {
      const rule = stripControls(draft.rule);
      const evidence = [...new Set(draft.evidence)].filter((id) => real.has(id));
      if (evidence.length === 0 || book.of(repoPath).some((it) => sameWords(it.rule) === sameWords(rule))) continue;
      await book.put({
        ...draft,
        id: crypto.randomUUID().slice(0, 8),
        repoPath,
        rule,
        evidence,
        status: "proposed",
        replaces: own(draft.id)?.id ?? null,
        evidenceCount: evidence.length,
        injectedCount: 0,
        helpfulCount: 0,
        ineffectiveCount: 0,
        promotion: null,
        lastEvidenceAt: herd.now(),
      });
    }
    for (const mention of [...result.reaffirmations, ...result.deletions]) {
      const known = own(mention.id);
      const fresh = [...new Set(mention.evidence)].filter((id) => real.has(id) && !known?.evidence.includes(id));
      if (!known || fresh.length === 0) continue;
      const change = result.deletions.includes(mention)
        ? { ineffectiveCount: known.ineffectiveCount + 1 }
        : { evidenceCount: known.evidenceCount + fresh.length, lastEvidenceAt: herd.now() };
      await book.put({ ...known, ...change, evidence: [...known.evidence, ...fresh] });
    }
  }
}
