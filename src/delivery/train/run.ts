// One line in memory: it observes, decides and acts until the answer is to wait. Each deed is safe to repeat.
import { errorCode, errorMessage } from "../../base/errors";
import { log } from "../../base/log";
import { rateLimitEnd } from "../../forge/faults";
import type { Forge, Watched } from "../../forge/types";
import { serverConfig } from "../pulls/checks";
import type { PullDriver } from "../pulls/driver";
import { decide, needsBase } from "./decide";
import { mergeRefused } from "./landing";
import {
  type Car,
  type Line,
  type LineFacts,
  note,
  numbers,
  type Reading,
  type Step,
  type Trial,
  ticketOf,
  type Wait,
  wait,
} from "./line";
import { readTrial, toCar } from "./observe";
import type { MergeGuard, Place, TrainPorts } from "./ports";
import { enqueued, refused } from "./sidings";
import { assembled } from "./trial";

/** Doubles with each failure in a row. */
const RETRY_MS = { first: 1000, most: 5 * 60_000 };
const GUARD_RETRY_MS = 5000;
/** Far more than the largest batch takes to land. */
const MAX_STEPS = 500;
/** These say nothing against the deed, which is tried again as it is. */
const PASSING_FAULTS = ["forge_unavailable", "forge_rate_limited", "fetch_failed"];

export interface Crew {
  driver: PullDriver;
  ports: TrainPorts;
  guards: MergeGuard[];
  isStopped(): boolean;
  poke(place: Place): void;
}

export class LineRun {
  waiting: Wait = wait("The train is starting.");
  /** The last failure, how many came in a row, and when the line goes on. */
  trouble: { reason: string; count: number; until: number } | null = null;
  private watching: { forge: Forge; number: number; stop: () => void; watched: Watched } | null = null;
  private sweepFailures = 0;

  constructor(
    readonly place: Place,
    public line: Line,
    private readonly crew: Crew,
  ) {}

  private get now(): number {
    return this.crew.driver.ports.clock.now();
  }

  private forge(): Promise<Forge> {
    return this.crew.driver.ports.forge(this.place.repoPath);
  }

  cars(): Car[] {
    const { driver, ports } = this.crew;
    const here = [...driver.entries.values()].filter(
      ({ id, repoPath, record }) =>
        repoPath === this.place.repoPath && record.pr?.baseRefName === this.place.base && ports.rides(id),
    );
    return here.flatMap((entry) => toCar(entry.facts()) ?? []).sort((a, b) => a.number - b.number);
  }

  async save(change: Partial<Line>): Promise<void> {
    const line = { ...this.line, ...change };
    await this.crew.ports.store.save(this.place, line);
    this.line = line;
    if (line.trial?.pr?.number !== this.watching?.number) this.unwatch();
    this.crew.ports.changed(this.place);
  }

  /** After a webhook, which may be about the trial's checks. */
  reread(): void {
    if (this.watching) this.crew.driver.ports.watcher.invalidate(this.watching.forge, this.watching.number);
  }

  unwatch(): void {
    this.watching?.stop();
    this.watching = null;
  }

  async pass(): Promise<void> {
    if (this.trouble && this.now < this.trouble.until) {
      this.waiting = wait(this.trouble.reason, this.trouble.until);
      return;
    }
    try {
      this.waiting = await this.work();
      this.trouble = null;
    } catch (error) {
      const count = (this.trouble?.count ?? 0) + 1;
      this.trouble = { reason: errorMessage(error), count, until: this.retryAt(error, count) };
      this.waiting = wait(this.trouble.reason, this.trouble.until);
    }
    if (!this.crew.isStopped()) await this.sweep();
  }

  private retryAt(error: unknown, count: number): number {
    return rateLimitEnd(error) ?? this.now + Math.min(RETRY_MS.first * 2 ** (count - 1), RETRY_MS.most);
  }

  private async work(): Promise<Wait> {
    for (let count = 0; count < MAX_STEPS; count++) {
      if (this.crew.isStopped()) return wait("The server is stopping.");
      const facts = await this.observe();
      let step: Step | null = decide(facts, this.now);
      while (step && step.act !== "wait") step = await this.act(facts, step);
      if (step) return step;
    }
    throw new Error("The train keeps finding the same thing to do.");
  }

  private async observe(): Promise<LineFacts> {
    const { line, place } = this;
    const asked = line.landing?.asked ? line.landing.members[0] : undefined;
    // Before the base, so that a merge which is seen here is also in the tip.
    const merged = asked !== undefined && (await (await this.forge()).readHeader(asked.number)).state === "MERGED";
    const reading = line.trial && (await this.read(line.trial));
    const read = needsBase(line, this.cars(), this.now);
    const tip = read ? await this.crew.ports.git.tip(place, await this.forge()) : null;
    return { base: place.base, line, cars: this.cars(), tip, reading, merged };
  }

  private async read(trial: Trial): Promise<Reading | null> {
    if (!trial.pr) return null;
    const { ports } = this.crew.driver;
    const forge = await this.forge();
    if (!this.watching) {
      const watching = {
        forge,
        number: trial.pr.number,
        watched: { pr: null, stale: null } as Watched,
        stop: () => {},
      };
      this.watching = watching;
      watching.stop = ports.watcher.watch(forge, watching.number, (watched) => {
        watching.watched = watched;
        this.crew.poke(this.place);
      });
    }
    const { pr, stale } = this.watching.watched;
    if (!pr || stale) return { state: "pending", reason: stale?.error.message ?? "It is being read." };
    return readTrial(forge, pr, this.line, serverConfig(await ports.config(this.place.repoPath)));
  }

  /** Gives what follows from the deed, or null when it is time to look again. */
  private async act(facts: LineFacts, step: Exclude<Step, Wait>): Promise<Step | null> {
    const { line, place } = this;
    const { ports, driver } = this.crew;
    switch (step.act) {
      case "note": {
        await this.save(step.change);
        for (const id of step.tell?.ids ?? []) await driver.ports.sessions.tell(id, step.tell?.text ?? "");
        if (step.landed) ports.landed(place);
        return null;
      }
      case "steer": {
        const { id, siding } = step;
        if (siding.steer) await ports.steer(id, siding.steer.key, siding.steer.text);
        return note({ sidings: { ...line.sidings, [id]: { ...siding, steer: null } } });
      }
      case "alert":
        if (line.alert) await ports.alert(place, line.alert.text, line.alert.sessionId);
        return note({ alert: line.alert && { ...line.alert, sent: true } });
      case "assemble": {
        const assembly = await ports.git.assemble(place, facts.tip?.commit ?? "", step.cars.map(ticketOf));
        return assembled(facts, step.purpose, step.cars, assembly, this.now);
      }
      case "open":
        return this.open(step.trial);
      case "merge":
        return this.merge(facts, step);
      case "update":
      case "enqueue":
        return this.handOver(step.act, step.car);
    }
  }

  private async open(trial: Trial): Promise<Step> {
    const { place, line } = this;
    const forge = await this.forge();
    try {
      const head = await this.crew.ports.git.publish(place, forge, trial.branch, trial.commit);
      const what = trial.members.length > 0 ? `${numbers(trial.members)} on ${place.base}` : `${place.base} alone`;
      const body = `Shepherd's merge train runs the checks on ${what} here, and then closes this pull request. Do not merge it.`;
      const title = `Merge train: ${what}`.slice(0, 250);
      const { number, url } =
        (await forge.findOpenPr(trial.branch)) ?? (await forge.createPr({ title, body, head, base: place.base }));
      return note(
        { trial: { ...trial, pr: { number, url } } },
        trial.members,
        `The train tests ${what}, in #${number}.`,
      );
    } catch (error) {
      if (isPassing(error) || (this.trouble?.count ?? 0) < 2) throw error;
      // Such as a rule against new branches.
      const text = `The train could not open its pull request, and goes one by one. ${errorMessage(error)}`;
      const solo = [...line.solo, ...trial.members.map(({ id }) => id)];
      const litter = [...line.litter, trial.branch];
      const alert = { text, sessionId: null, at: this.now, sent: false };
      return note({ trial: null, hunt: null, broken: null, baseInDoubt: false, solo, litter, alert });
    }
  }

  private async merge(facts: LineFacts, { landing, member }: Extract<Step, { act: "merge" }>): Promise<Step | null> {
    const { driver, ports, guards } = this.crew;
    const refusal = await this.guard(member.number);
    if (refusal) return refusal;
    // Whoever a guard waited for may have merged meanwhile.
    if (guards.length > 0 && (await ports.git.tip(this.place, await this.forge())).tree !== landing.baseTree)
      return null;
    const asked = { ...landing, asked: true, since: this.now };
    this.waiting = wait(`Merging #${member.number}.`);
    await this.save({ landing: asked });
    try {
      const { state } = await driver.merge(member.id, { by: "automation", headSha: member.head });
      if (state === "merged") return null;
      return mergeRefused(facts, asked, member, "The forge has put the merge off.", this.now);
    } catch (error) {
      if (isPassing(error)) throw error;
      // The fresh read has shown something new, which the next look takes in.
      const isNews = ["merge_blocked", "forge_head_moved", "pr_already_merged"].includes(errorCode(error) ?? "");
      if (isNews && !Bun.deepEquals(this.cars(), facts.cars)) return null;
      return mergeRefused(facts, asked, member, errorMessage(error), this.now);
    }
  }

  private async guard(number: number): Promise<Wait | null> {
    for (const guard of this.crew.guards) {
      const reason = await guard({ ...this.place, number });
      if (reason !== null) return wait(reason, this.now + GUARD_RETRY_MS);
    }
    return null;
  }

  /** Has the forge update the branch, or queue the pull request. */
  private async handOver(deed: "update" | "enqueue", car: Car): Promise<Step | null> {
    const { driver } = this.crew;
    const { line, place } = this;
    try {
      if (deed === "enqueue") {
        const refusal = await this.guard(car.number);
        if (refusal) return refusal;
        await driver.merge(car.id, { by: "automation", headSha: car.head });
        return note({ sidings: enqueued(line, car, this.now) }, [car], `#${car.number} is in the merge queue.`);
      }
      const pr = driver.facts(car.id)?.pr;
      if (pr?.headRefOid !== car.head) return null;
      await (await this.forge()).updateBranch(pr);
      await this.save({ turn: { ...ticketOf(car), since: this.now } });
      await driver.refresh(car.id);
      return note({}, [car], `The train brought #${car.number} up to date with ${place.base}.`);
    } catch (error) {
      if (isPassing(error)) throw error;
      return note({ turn: null, sidings: refused(line, car, errorMessage(error), this.now) });
    }
  }

  /** Clearing up comes last, and its failure holds up no merge. */
  private async sweep(): Promise<void> {
    try {
      for (const branch of this.line.litter) {
        const forge = await this.forge();
        const pr = await forge.findOpenPr(branch);
        if (pr) await forge.closePr(pr);
        await this.crew.ports.git.remove(this.place, forge, branch);
        await this.save({ litter: this.line.litter.filter((other) => other !== branch) });
      }
      await this.forget();
      this.sweepFailures = 0;
    } catch (error) {
      const until = this.retryAt(error, ++this.sweepFailures);
      if (this.sweepFailures === 3) log.warn("Clearing up after the merge train failed", error);
      this.waiting = { ...this.waiting, until: Math.min(until, this.waiting.until ?? Infinity) };
    }
  }

  private async forget(): Promise<void> {
    const isActive = (id: string): boolean => this.crew.driver.ports.sessions.read(id) !== null;
    const keep = <T>(byId: Record<string, T>): Record<string, T> =>
      Object.fromEntries(Object.entries(byId).filter(([id]) => isActive(id)));
    const { sidings, returns, solo } = this.line;
    const kept = { sidings: keep(sidings), returns: keep(returns), solo: solo.filter(isActive) };
    if (!Bun.deepEquals(kept, { sidings, returns, solo })) await this.save(kept);
  }
}

function isPassing(error: unknown): boolean {
  return PASSING_FAULTS.includes(errorCode(error) ?? "");
}
