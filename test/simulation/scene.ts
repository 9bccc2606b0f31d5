// One run: what is set up, what befalls it, and the rules that must hold at its end.
import type { StopReading } from "../../src/delivery/autopilot/role";
import type { CriticInput, Critique } from "../../src/delivery/critic/role";
import type { Review } from "../../src/delivery/plans/reviewer";
import { Agent, Jobs, type Task } from "./agents";
import { type ForgeTraits, SimulatedForge } from "./forge";
import { type Commit, Repository } from "./repository";
import { Server } from "./server";
import { MINUTE, World } from "./world";

/** The longest run takes a fifth of this. */
const MAX_EVENTS = 5000;

const CALM: ForgeTraits = { rule: "none", ci: "full", requiresTest: false, flakes: 0, refusals: 0, races: 0 };

export class Scene {
  readonly world: World;
  readonly repo: Repository;
  readonly forge: SimulatedForge;
  readonly agents = new Map<string, Agent>();
  /** The database. */
  readonly disk = new Map<string, string>();
  /** How many of each misfortune are left. */
  readonly luck = { crashes: 0, outages: 0, lostJobs: 0 };
  readonly planner: Jobs<string, Review>;
  readonly critic: Jobs<CriticInput, Critique>;
  readonly classifier: Jobs<unknown, StopReading>;
  server: Server;
  trainIsOn = true;
  onRestart = () => {};
  private readonly approved = new Set<string>();
  private readonly sentBack = new Set<string>();
  /** When someone else last moved the base. A verdict that was stored just before that is still sent. */
  private pushedAt = 0;

  constructor(seed: number, traits: Partial<ForgeTraits> = {}) {
    this.world = new World(seed);
    this.repo = new Repository(this.world);
    this.forge = new SimulatedForge(this.world, this.repo, { ...CALM, ...traits });
    this.forge.isApproved = (head) => this.approved.has(this.patchId(head));
    const taskOf = ({ sessionId = "" }) => (this.agents.get(sessionId) as Agent).task;
    this.planner = new Jobs("plan review", this, this.luck, (request) => {
      const findings = taskOf(request).badPlans-- > 0 ? ["Say how it is tested."] : [];
      if (findings.length === 0) this.approved.add(`${request.sessionId} ${request.input}`);
      return { decision: findings.length > 0 ? "changes_requested" : "approved", summary: "Read.", body: "", findings };
    });
    this.critic = new Jobs("critic", this, this.luck, (request) => {
      const findings = taskOf(request).badDiffs-- > 0 ? [{ text: "Handle the empty list." }] : [];
      if (findings.length === 0) this.approved.add(this.patchId(this.repo.get(request.input.headSha)));
      return { summary: "Read.", body: "", findings };
    });
    this.classifier = new Jobs("classifier", this, this.luck, ({ sessionId = "" }) => {
      this.world.require(this.agents.get(sessionId)?.head.author === sessionId, "autopilot reads no planning turn");
      return { kind: "finished", summary: "" };
    });
    this.server = new Server(this);
  }

  start(id: string, task: Partial<Task> = {}) {
    this.world.require(!this.agents.has(id), "no task is started twice");
    const whole = { id, planned: false, badPlans: 0, badDiffs: 0, manner: "able" as const, forgetful: false, ...task };
    this.agents.set(id, new Agent(whole, this));
    this.changed(id);
  }

  changed(id: string) {
    if (this.server.alive) for (const part of this.server.parts) part.changed(id);
  }

  switchTrain(isOn: boolean) {
    this.trainIsOn = isOn;
    this.world.say(isOn ? "train on" : "train off");
    for (const id of this.agents.keys()) this.changed(id);
  }

  crash() {
    this.luck.crashes--;
    this.server.alive = false;
    this.world.say("crash");
    this.world.within(2 * MINUTE, () => {
      this.server = new Server(this);
      this.onRestart();
      for (const id of this.agents.keys()) this.changed(id);
    });
  }

  /** Someone else pushes to the base. */
  pushToBase(change: string) {
    this.world.say("outside push", change);
    this.pushedAt = this.world.now;
    this.forge.push("main", this.repo.commit([this.repo.main], [change]));
    // No train can see a push that comes after its last look and before its merge.
    this.forge.raced = true;
    this.world.after(MINUTE / 6, () => Object.assign(this.forge, { raced: false }));
  }

  /** A merge of the base into a branch leaves it as it is. */
  patchId(head: Commit) {
    return [...head.changes]
      .filter((change) => change.split(".")[0] === head.author)
      .sort()
      .join();
  }

  endPlanning(id: string) {
    const agent = this.agents.get(id) as Agent;
    this.world.require(this.approved.has(`${id} ${agent.plan}`), "only an approved plan is released");
    agent.automation.planPhase = "executing";
    this.server.driver.poke(id);
  }

  sendBack(id: string, key: string) {
    const { world, repo, forge } = this;
    const agent = this.agents.get(id) as Agent;
    if (agent.steers.has(key)) return;
    const head = repo.branches.get(agent.branch) as Commit;
    const faults = repo.faultsOf(repo.main.changes.union(head.changes));
    const isToBlame = repo.conflicts(repo.main, head) || faults.some(({ causes }) => causes.includes(id));
    const hadBadLuck = forge.flaked >= 2 || world.now - this.pushedAt < 3 * MINUTE;
    world.require(isToBlame || hadBadLuck, "an agent is woken only for a real conflict or failure");
    world.require(!this.sentBack.has(head.id), "a head is sent back once");
    this.sentBack.add(head.id);
    agent.steer(key, "train");
  }

  archive(id: string) {
    const agent = this.agents.get(id) as Agent;
    this.world.require(!agent.archived, "nothing is archived twice");
    this.world.require(agent.head.changes.isSubsetOf(this.repo.main.changes), "archived work has landed");
    const jobs = [this.planner, this.critic, this.classifier].flatMap(({ running }) => running);
    this.world.require(!jobs.some(({ sessionId }) => sessionId === id), "no job outlives its session");
    this.world.say("archive", id);
    agent.archived = true;
  }

  get left() {
    return [...this.agents.values()].filter(({ archived }) => !archived);
  }

  /** Runs until nothing more happens, and checks what must then be true. */
  async finish() {
    const { world, repo, forge } = this;
    world.require(await world.run(MAX_EVENTS), "every loop ends");
    const isTrain = (branch: string) => branch.startsWith("shepherd/train-");
    world.require(!repo.branches.keys().some(isTrain), "no train branch is left");
    world.require(!forge.pulls.some(({ branch, state }) => isTrain(branch) && state === "OPEN"), "no train PR is left");
    world.require(this.server.watches <= this.left.length, "nothing is watched for a session that is gone");
    world.require(this.server.driver.entries.size === this.left.length, "nothing is kept for a session that is gone");
    world.require((world.counts.alert ?? 0) >= Math.min(1, world.counts.race ?? 0), "a wrong tree raises an alert");
    for (const { task, branch } of this.left) {
      const isMerged = forge.pulls.some((pull) => pull.branch === branch && pull.state === "MERGED");
      world.require(!isMerged, "a merged session's worktree is removed");
      const waits = this.server.parts.flatMap((part) => part.waitsFor(task.id) ?? []);
      world.say("left", `${task.id}: ${JSON.stringify(waits)}`);
      world.require(
        waits.every(({ reason }) => reason !== ""),
        "every wait has a reason",
      );
      world.require(!this.trainIsOn || waits.some(({ needsPerson }) => needsPerson), "what is left waits for a person");
    }
    return this;
  }
}

/** Two to four tasks, with a seed's share of everything that can go wrong. */
export function randomScene(seed: number) {
  const { chance, between, pick } = new World(~seed);
  const some = (probability: number, most: number) => (chance(probability) ? between(1, most) : 0);
  const scene = new Scene(seed, {
    rule: pick(["none", "none", "none", "none", "up-to-date", "queue"] as const),
    ci: chance(0.92) ? "full" : pick(["none", "skips-trains"] as const),
    requiresTest: chance(0.5),
    flakes: some(0.25, 2),
    refusals: some(0.15, 7),
    races: some(0.08, 1),
  });
  const { world, repo } = scene;
  Object.assign(scene.luck, { crashes: some(0.5, 4), outages: some(0.4, 6), lostJobs: some(0.15, 4) });
  const ids = ["a", "b", "c", "d"].slice(0, between(2, 4));
  for (const id of ids) {
    if (chance(0.15)) repo.faults.push({ causes: [id], cure: `${id}.cure` });
    const task = {
      planned: chance(0.25),
      badPlans: some(0.5, 5),
      badDiffs: some(0.15, 5),
      manner: chance(0.9) ? ("able" as const) : pick(["idle", "clumsy"] as const),
      forgetful: chance(0.3),
    };
    world.within(2 * MINUTE, () => scene.start(id, task));
  }
  if (chance(0.4)) repo.faults.push({ causes: ["a", "b"], cure: "a and b agree" });
  if (chance(0.25)) repo.overlaps.push([pick(["a", "outside"]), ids.at(-1) as string]);
  if (chance(0.25)) world.within(20 * MINUTE, () => scene.pushToBase("outside"));
  if (chance(0.12)) {
    repo.faults.push({ causes: ["break"], cure: "mend" });
    world.within(15 * MINUTE, () => {
      scene.pushToBase("break");
      world.within(90 * MINUTE, () => scene.pushToBase("mend"));
    });
  }
  if (chance(0.5)) {
    world.within(pick([1, 15 * MINUTE]), () => {
      scene.switchTrain(false);
      world.within(20 * MINUTE, () => scene.switchTrain(true));
    });
  }
  return scene;
}
