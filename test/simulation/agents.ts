// Sessions with their agents and outboxes, and the jobs that judge them. Both outlive the server.
import type { JobRequest, Outcome } from "../../src/delivery/jobs/role";
import { type Automation, NO_AUTOMATION } from "../../src/herd/automation";
import type { SimulatedForge } from "./forge";
import type { Commit, Repository } from "./repository";
import { MINUTE, SECOND, type World } from "./world";

export interface Task {
  id: string;
  planned: boolean;
  /** How many of its plans and of its diffs are turned down. */
  badPlans: number;
  badDiffs: number;
  /** `idle` ends its turns with nothing done, and `clumsy` commits what cures nothing. */
  manner: "able" | "idle" | "clumsy";
  /** Whether it leaves pushing to the server. */
  forgetful: boolean;
}

export interface Stage {
  world: World;
  repo: Repository;
  forge: SimulatedForge;
  changed(id: string): void;
}

export class Agent {
  automation: Automation;
  head: Commit;
  plan: string | null = null;
  turns = 0;
  working = false;
  archived = false;
  readonly steers = new Map<string, { source: string; received: boolean }>();
  private edits = 0;

  constructor(
    readonly task: Task,
    private readonly stage: Stage,
  ) {
    this.automation = { ...NO_AUTOMATION, planPhase: task.planned ? "planning" : null };
    this.head = stage.repo.main;
    this.work("task");
  }

  get branch() {
    return `shepherd/${this.task.id}`;
  }

  get isBusy() {
    return this.working || this.steers.values().some(({ received }) => !received);
  }

  steer(key: string, source: string) {
    const { world } = this.stage;
    if (this.steers.has(key) || this.archived) return;
    world.require(!this.isBusy, "an agent is given one thing at a time");
    world.say(`steer by ${source}`, this.task.id);
    const steer = { source, received: false };
    this.steers.set(key, steer);
    world.within(2 * SECOND, () => {
      steer.received = true;
      this.work(source);
      this.stage.changed(this.task.id);
    });
    this.stage.changed(this.task.id);
  }

  private work(source: string) {
    this.working = true;
    this.stage.world.after(this.stage.world.between(10 * SECOND, 3 * MINUTE), () => {
      if (this.automation.planPhase === "planning") this.plan = `plan ${this.turns}`;
      else this.code(source);
      this.working = false;
      this.turns++;
      this.stage.changed(this.task.id);
    });
  }

  private code(source: string) {
    const { repo, forge } = this.stage;
    const { id, manner, forgetful } = this.task;
    const published = repo.branches.get(this.branch);
    if (this.edits === 0) this.head = repo.commit([this.head], [id], id);
    else if (source !== "autopilot") {
      if (manner === "idle") return;
      const parents = [this.head, published ?? this.head, ...(source === "critic" ? [] : [repo.main])];
      const faults = manner === "able" ? repo.faultsOf(repo.commit(parents).changes) : [];
      const cures = faults.filter(({ causes }) => causes.includes(id)).map(({ cure }) => cure);
      this.head = repo.commit(parents, [`${id}.${this.edits}`, ...cures]);
    }
    this.edits++;
    if (source !== "autopilot" && (!published || forgetful)) return;
    forge.push(this.branch, this.head);
    if (!forge.findOpenPr(this.branch) && source === "autopilot") {
      forge.createPr({ head: this.branch, base: "main", title: id, body: "" });
    }
  }
}

export class Jobs<Input, Result> {
  readonly all = new Map<string, Outcome<Result> & { sessionId?: string }>();

  constructor(
    private readonly name: string,
    private readonly stage: Stage,
    /** How many jobs end with no result. */
    private readonly luck: { lostJobs: number },
    private readonly judge: (request: JobRequest<Input>) => Result,
  ) {}

  get running() {
    return [...this.all.values()].filter(({ state }) => state === "running");
  }

  find = (key: string) => this.all.get(key) ?? null;

  ensure = (request: JobRequest<Input>) => {
    const { world } = this.stage;
    const { key, sessionId = "" } = request;
    const known = this.all.get(key);
    if (known && (known.state === "running" || !request.again)) return known;
    world.require(known?.state !== "done", "no job is run twice");
    world.require(!this.running.some((job) => job.sessionId === sessionId), `a session has one ${this.name} at a time`);
    world.say(this.name, key);
    const job = { state: "running" as const, sessionId };
    this.all.set(key, job);
    world.within(MINUTE, () => {
      if (this.all.get(key) !== job) return;
      const isLost = world.chance(0.3) && this.luck.lostJobs-- > 0;
      const failure = { code: "no-result" as const, message: "It gave no result.", output: "" };
      this.all.set(
        key,
        isLost ? { state: "failed", failure } : { state: "done", result: this.judge(request), patch: null },
      );
      this.stage.changed(sessionId);
    });
    return job;
  };

  cancel = (key: string) => {
    if (this.all.get(key)?.state === "running") this.all.delete(key);
  };
}
