// Intake in the simulation. The label queue's tasks go through the scene's whole pipeline; an epic's children, which
// the scene's forge cannot hold, are modelled here.
import { blockers } from "../../src/delivery/pulls/blockers";
import { closedBy } from "../../src/forge/issues/references";
import type { Issue } from "../../src/forge/issues/types";
import { Drain } from "../../src/intake/drain/driver";
import { ACTIVE_LABEL, type Task } from "../../src/intake/drain/facts";
import type { IssueForge, Ports } from "../../src/intake/drain/ports";
import { readEpic } from "../../src/intake/epics/read";
import { changeRun } from "../../src/intake/epics/run";
import { Scene } from "./scene";
import { REPO_PATH } from "./server";
import { MINUTE, World } from "./world";

const [LABEL, PARENT, LANDING] = ["shepherd:auto", 9, 900];

type SimulatedIssue = Issue & { isTrusted: boolean; claimedAt: number };

export class IntakeScene {
  readonly scene: Scene;
  readonly issues = new Map<number, SimulatedIssue>();
  /** By session id: its issue, and for an epic's child its state. */
  readonly started = new Map<string, { issue: number; child?: Task }>();
  readonly integrated = new Map<number, string>();
  readonly edges = new Map<number, number[]>();
  readonly max: number;
  landing: { state: string; head: string; isRed: boolean; isLevel: boolean; body: string } | null = null;
  drain!: Drain;
  private enabled = true;
  private readonly luck: { launches: number; gates: number; reds: number };

  constructor(
    seed: number,
    readonly isEpic: boolean,
  ) {
    const { chance, between } = new World(~seed);
    const some = (probability: number, most: number) => (chance(probability) ? between(1, most) : 0);
    this.scene = new Scene(seed);
    Object.assign(this.scene.luck, { crashes: some(0.8, 5), outages: some(0.5, 4) });
    this.luck = { launches: some(0.3, 2), gates: some(0.3, 3), reds: some(0.4, 3) };
    this.max = between(1, 3);
    for (let number = 1, count = between(2, 4); number <= count; number++) {
      this.edges.set(number, isEpic ? [...this.edges.keys()].filter(() => chance(0.5)) : []);
      this.add(number, "", isEpic || chance(0.85));
    }
    const lines = [...this.edges].map(([number, by]) => `#${number} <- ${by.map((it) => `#${it}`).join(", ")}`);
    if (isEpic) this.add(PARENT, ["```epic-dag", ...lines, "```"].join("\n"), true);
    this.scene.onRestart = () => this.boot();
  }

  private add(number: number, body: string, isTrusted: boolean) {
    const links = { assignees: [], subIssues: [], blockedBy: [] };
    const author = { login: "someone", type: "User" as const };
    const issue = { ...links, id: "", number, title: "Work", body, url: "", isOpen: true, createdAt: 0, author };
    this.issues.set(number, { ...issue, labels: [LABEL], isTrusted, claimedAt: 0 });
  }

  private issue(number: number) {
    return this.issues.get(number) as SimulatedIssue;
  }

  private boot() {
    const { server, disk } = this.scene;
    const stored = disk.get("intake");
    const drain = new Drain(this.ports(), new Map(stored ? [[REPO_PATH, JSON.parse(stored)]] : []));
    this.drain = drain;
    const { record } = drain.desk(REPO_PATH);
    if (record.claims.some(({ id, stage }) => stage === "starting" && !this.started.has(id)))
      this.scene.world.say("cut off");
    server.driver.onChange(() => drain.poke(REPO_PATH));
    server.parts.push({ changed: () => drain.poke(REPO_PATH), waitsFor: () => null });
    drain.start();
  }

  private poke = () => this.scene.server.alive && this.drain.poke(REPO_PATH);

  private task(id: string): Task | null {
    const { issue, child } = this.started.get(id) ?? {};
    if (child || !issue) return structuredClone(child) ?? null;
    const { agents, server, disk } = this.scene;
    const name = `t${issue}`;
    const facts = server.driver.facts(name);
    const { pr = null } = JSON.parse(disk.get(`pull ${name}`) ?? "{}");
    const state = agents.get(name)?.archived ? "archived" : "active";
    return { state, desig: name, pr, blockers: facts ? blockers(facts) : [], stall: null, isFullAuto: true };
  }

  private admit(id: string, { issueNumber: number, landingRepair }: { issueNumber: number; landingRepair?: boolean }) {
    const { world } = this.scene;
    if (this.started.has(id)) return;
    if (landingRepair) return this.repair(id);
    if (world.chance(0.5) && this.luck.launches-- > 0) {
      world.say("failed launch");
      throw new Error("It cannot be launched.");
    }
    const issue = this.issue(number);
    const flying = [...this.started.keys()].filter((other) => this.task(other)?.state === "active");
    world.require(![...this.started.values()].some((it) => it.issue === number), "no issue is started twice");
    world.require(issue.isTrusted, "only a trusted author's issue is started");
    world.require(issue.labels.includes(ACTIVE_LABEL), "an issue is claimed before it is started");
    world.require(flying.length < this.max, "the cap holds");
    world.require(
      this.edges.get(number)?.every((it) => this.integrated.has(it)),
      "a child starts after its blockers",
    );
    if (!this.isEpic) {
      this.started.set(id, { issue: number });
      return this.scene.start(`t${number}`);
    }
    const child: Task = { state: "active", desig: id, pr: null, blockers: [], stall: null, isFullAuto: false };
    this.started.set(id, { issue: number, child });
    world.within(5 * MINUTE, () => {
      child.pr = { number: 100 + number, state: "open", baseRefName: `epic/${PARENT}-work`, headSha: "head" };
      child.blockers = [{ code: "checks_pending", reason: "Testing." }];
      this.poke();
      world.within(3 * MINUTE, () => Object.assign(child, { blockers: [] }) && this.poke());
    });
  }

  private repair(id: string) {
    const { world } = this.scene;
    world.require(!world.counts.repair, "an epic has one repair session");
    world.say("repair");
    const child: Task = { state: "active", desig: id, pr: null, blockers: [], stall: null, isFullAuto: false };
    this.started.set(id, { issue: 0, child });
    world.within(5 * MINUTE, () => {
      Object.assign(this.landing ?? {}, { head: "repaired", isRed: false });
      child.state = "archived";
      this.poke();
    });
  }

  private integrate(id: string) {
    const { issue = 0, child } = this.started.get(id) ?? {};
    this.scene.world.require(
      child?.blockers.length === 0 && !this.integrated.has(issue),
      "a child is merged once, when ready",
    );
    this.integrated.set(issue, `Implements #${issue} of the epic #${PARENT}.`);
    Object.assign(child ?? {}, { state: "archived", pr: { ...child?.pr, state: "merged" } });
  }

  private landingHeader() {
    const { state, head, body } = this.landing ?? {};
    return { number: LANDING, url: "", state, headRefOid: head, baseRefName: "main", body };
  }

  private forge() {
    const { server, world, forge } = this.scene;
    const requests = (calls: Record<string, (...args) => unknown>) =>
      Object.fromEntries(
        Object.entries(calls).map(([name, call]) => [
          name,
          server.request((...args) => structuredClone(call(...args))),
        ]),
      );
    const relabel = (number: number, ...added: string[]) =>
      Object.assign(this.issue(number), { labels: [LABEL, ...added] });
    const issues = requests({
      list: () => ({ issues: [...this.issues.values()].filter(({ isOpen }) => isOpen) }),
      read: (numbers: number[]) => numbers.map((number) => this.issue(number)),
      blockers: () => [],
      history: (number) => {
        const issue = this.issue(number);
        const labelledAt = new Map([[ACTIVE_LABEL, issue.claimedAt]]);
        return { issue, authorAssociation: issue.isTrusted ? "MEMBER" : "NONE", labelledAt, edits: [] };
      },
      addLabel: (number) =>
        this.issue(number).labels.length > 1 || Object.assign(relabel(number, ACTIVE_LABEL), { claimedAt: world.now }),
      removeLabel: (number) => relabel(number),
      close: (number) => {
        const hasLanded = this.isEpic
          ? this.landing?.state === "MERGED"
          : this.scene.repo.main.changes.has(`t${number}`);
        world.require(hasLanded, "an issue is closed only once its work has landed");
        this.issue(number).isOpen = false;
      },
      createBranch: () => {},
      mergedInto: () => [...this.integrated].map(([child, body]) => ({ number: 100 + child, title: "", body })),
      rerun: () => {
        world.say("rerun");
        Object.assign(this.landing ?? {}, { isRed: --this.luck.reds > 0 });
        return true;
      },
    });
    const pulls = requests({
      readHeader: (number) => (this.isEpic ? { number, body: "" } : forge.readPr(number)),
      editPr: () => {},
      findOpenPr: () => (this.landing ? this.landingHeader() : null),
      createPr: ({ body }) => {
        world.require(
          !this.landing && this.integrated.size === this.edges.size,
          "one landing is opened, after the last child",
        );
        this.landing = { state: "OPEN", head: "first", isRed: this.luck.reds > 0, isLevel: world.chance(0.5), body };
        return this.landingHeader();
      },
      updateBranch: () => Object.assign(this.landing ?? {}, { head: "updated", isLevel: true }),
    });
    return { ...pulls, issues, repo: { host: "forge.test", owner: "owner", name: "repo" } } as unknown as IssueForge;
  }

  private ports(): Ports {
    const { server, world, disk } = this.scene;
    const forge = this.forge();
    const read = () => {
      const { isRed, isLevel } = this.landing ?? {};
      const found = isRed ? [{ code: "checks_failed", reason: "Failing: test." }] : [];
      return { pr: this.landingHeader(), blockers: found, failing: [{ id: `${this.luck.reds}` }], isLevel, files: [] };
    };
    const merge = () => {
      const { state, isRed, isLevel } = this.landing ?? {};
      world.require(state === "OPEN" && !isRed && isLevel, "a landing is merged once, green and level with its base");
      Object.assign(this.landing ?? {}, { state: "MERGED" });
    };
    const usage = { usagePct: null, ceilingPct: 80 };
    return {
      clock: { now: () => world.now, after: server.after },
      events: { publish: (name) => void (name === "repo:untrusted-author" && world.say("distrust")) },
      save: server.effect((_, record) => void disk.set("intake", JSON.stringify(record))),
      policy: () => ({
        ...usage,
        enabled: this.enabled && !this.isEpic,
        label: LABEL,
        max: this.max,
        trustsAuthors: false,
        landsUnattended: true,
      }),
      forge: async () => forge,
      defaultBranch: async () => "main",
      task: async (id) => this.task(id),
      gates: [() => (world.chance(0.3) && this.luck.gates-- > 0 ? "Another machine has the lease." : null)],
      admit: server.effect((_, { id, facts }) => this.admit(id, facts)),
      retire: async () => world.require(false, "what the train merges is not retired"),
      integrate: server.request((id) => this.integrate(id)),
      follow: () => ({ read: server.request(read), merge: server.request(merge), stop: () => {} }),
      warn: (message) => world.say("put off", message),
      notify: (_repo, _epic, reason) => world.say("notice", reason),
    } as unknown as Ports;
  }

  async finish() {
    const { world, disk } = this.scene;
    if (this.isEpic) {
      const tracker = { read: async (numbers: number[]) => numbers.map((number) => this.issue(number)) };
      const record = { claims: [], resting: {}, distrusted: [], run: null, epics: {} };
      changeRun(
        record,
        REPO_PATH,
        await readEpic(tracker as never, "owner/repo", PARENT),
        { status: "running" },
        world.now,
      );
      disk.set("intake", JSON.stringify(record));
    }
    this.boot();
    // A drain that is on looks for new issues for ever.
    const isDone = () => [...this.issues.values()].every(({ isOpen, isTrusted }) => !isOpen || !isTrusted);
    const look = (left: number) => {
      if (left > 0 && !isDone()) return world.after(10 * MINUTE, () => look(left - 1));
      this.enabled = false;
    };
    look(30);
    await this.scene.finish();

    const { claims } = this.drain.desk(REPO_PATH).record;
    const untrusted = [...this.issues.values()].filter(({ isTrusted }) => !isTrusted);
    world.require(isDone(), "no task is lost");
    world.require(
      claims.length === 0 && [...this.issues.values()].every(({ labels }) => labels.length === 1),
      "no claim is left",
    );
    world.require((world.counts.distrust ?? 0) <= untrusted.length, "an untrusted issue is signalled once");
    if (this.isEpic)
      world.require(
        closedBy(this.landing?.body ?? "", "owner/repo").length === this.issues.size,
        "the landing names every issue",
      );
    return world;
  }
}
