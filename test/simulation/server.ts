// One life of the server: the real reconcilers on simulated ports. Another feature joins as one more `Part`.
import { decide as decidePlan, NEW_PLAN, type PlanState } from "../../src/delivery/plans/decide";
import { PullDriver } from "../../src/delivery/pulls/driver";
import type { Ports } from "../../src/delivery/pulls/ports";
import { Conductor } from "../../src/delivery/train/conductor";
import type { TrainPorts } from "../../src/delivery/train/ports";
import { forgeFault } from "../../src/forge/faults";
import type { Forge } from "../../src/forge/types";
import { defaultConfig } from "../../src/pr/config/defaults";
import type { Agent } from "./agents";
import type { Scene } from "./scene";
import { SECOND } from "./world";

export const REPO_PATH = "/repo";

export interface Part {
  /** A fact of the session has changed. */
  changed(id: string): void;
  /** What the part waits for, and whether that is a person. Null when it is done with the session. */
  waitsFor(id: string): { reason: string; needsPerson: boolean } | null;
}

const CONFIG = defaultConfig();

export class Server {
  alive = true;
  watches = 0;
  readonly parts: Part[];
  readonly driver: PullDriver;
  readonly conductor: Conductor;

  constructor(private readonly scene: Scene) {
    this.driver = new PullDriver(this.pullPorts());
    this.conductor = new Conductor(this.driver, this.trainPorts());
    this.parts = [this.plans(), this.pulls(), this.train()];
    void this.conductor.start();
  }

  /** A timer that dies with the server. */
  after = (ms: number, fire: () => void) => this.scene.world.after(ms, () => this.alive && fire());

  /** The server may die on either side of any effect, and never hears of it again. */
  effect<Args extends unknown[], Result>(deed: (...args: Args) => Result) {
    return async (...args: Args) => {
      if (!this.survives()) await new Promise(() => {});
      const result = deed(...args);
      if (!this.survives()) await new Promise(() => {});
      return result;
    };
  }

  /** A request may also take a while, fail, or take effect and lose its answer. */
  request<Args extends unknown[], Result>(deed: (...args: Args) => Result) {
    const { world, luck } = this.scene;
    const mayFail = () => {
      if (!world.chance(0.03) || luck.outages-- <= 0) return;
      world.say("outage");
      const retryAt = world.now + 90 * SECOND;
      throw world.chance(0.3)
        ? forgeFault("forge_rate_limited", "Slow down.", { retryAt })
        : forgeFault("forge_unavailable", "502");
    };
    const send = this.effect((...args: Args) => {
      mayFail();
      const result = deed(...args);
      mayFail();
      return result;
    });
    return async (...args: Args) => {
      const result = await send(...args);
      if (world.chance(0.1)) await new Promise<void>((resolve) => this.after(world.between(1, SECOND), resolve));
      return result;
    };
  }

  private survives() {
    const { world, luck } = this.scene;
    if (this.alive && luck.crashes > 0 && world.chance(0.01)) this.scene.crash();
    return this.alive;
  }

  private agent(id: string) {
    return this.scene.agents.get(id) as Agent;
  }

  private forgePort() {
    const { forge } = this.scene;
    const methods = ["readPr", "findOpenPr", "createPr", "closePr", "updateBranch", "merge"] as const;
    const port = Object.fromEntries(
      methods.map((name) => [name, this.request((forge[name] as () => unknown).bind(forge))]),
    );
    const rest = { kind: "github", capabilities: {}, readHeader: port.readPr, addComment: this.request(() => {}) };
    return { ...port, ...rest } as unknown as Forge;
  }

  private pullPorts(): Ports {
    const { scene } = this;
    const { world, repo, forge, disk } = scene;
    const forgePort = this.forgePort();
    const jobPort = (jobs) => ({ ensure: this.effect(jobs.ensure), cancel: this.effect(jobs.cancel), find: jobs.find });
    return {
      clock: { now: () => world.now, after: this.after },
      critic: jobPort(scene.critic) as Ports["critic"],
      classifier: jobPort(scene.classifier) as Ports["classifier"],
      forge: async () => forgePort,
      config: async () => CONFIG,
      policy: () => ({
        autopilot: true,
        autoAddress: false,
        critic: true,
        reviewCap: 3,
        draftMode: false,
        signoff: "human",
      }),
      store: {
        load: async (id) => JSON.parse(disk.get(`pull ${id}`) ?? "null"),
        save: this.effect((id, record) => void disk.set(`pull ${id}`, JSON.stringify(record))),
      },
      watcher: { watch: (_, number, listener) => this.watch(number, listener), invalidate: () => {} },
      sessions: {
        read: (id) => {
          const { archived, automation, isBusy, turns } = this.agent(id);
          if (archived) return null;
          const rest = { repoPath: REPO_PATH, baseBranch: "main", asking: false, lastMessage: "Done.", drained: false };
          return {
            ...automation,
            ...rest,
            isCutOff: false,
            hasUnread: false,
            activity: isBusy ? "busy" : "resting",
            stop: turns ? `${turns}` : null,
          };
        },
        update: this.effect((id, patch) => void Object.assign(this.agent(id).automation, patch)),
        steer: this.effect((id, { key, source }) => this.agent(id).steer(key, source)),
        steerState: async (id, key) => {
          const steer = this.agent(id).steers.get(key);
          return steer ? (steer.received ? "received" : "waiting") : null;
        },
        brief: async (id) => ({ task: id, plan: null }),
        opened: async () => {},
        archive: this.effect((id) => scene.archive(id)),
        tell: async (id, text) => world.say("timeline", `${id}: ${text}`),
      },
      git: {
        survey: this.request((_path, _forge, pr) => ({
          baseSha: repo.main.id,
          patchId: scene.patchId(repo.get(pr.headRefOid)),
          files: [],
          noCi: forge.traits.ci === "none",
          roles: {},
        })),
        work: this.request((id, _, pr) => {
          const { branch, head } = this.agent(id);
          const isThere = (pr ? repo.get(pr.headRefOid) : repo.main).history.has(head.id);
          const hasHead = pr !== null && head.history.has(pr.headRefOid);
          return { branch, commit: head.id, commits: isThere ? [] : [head.id], hasHead, dirty: false };
        }),
        push: this.request((id) => {
          const { branch, head } = this.agent(id);
          forge.push(branch, head);
          return { commit: head.id, head: branch, title: id, body: "" };
        }),
        deleteBranch: this.request((_path, _forge, pr) => void repo.branches.delete(pr.headRefName)),
        baseMoves: async () => new Map(),
      },
    };
  }

  /** Like the real watcher, it hears of a change some seconds later. */
  private watch(number: number, listener: Parameters<Ports["watcher"]["watch"]>[2]) {
    const { world, forge } = this.scene;
    let cancel: (() => void) | null = null;
    const read = () => {
      cancel = null;
      listener({ pr: forge.readPr(number), stale: null });
    };
    const hear = (changed: number) => {
      if (changed === number) cancel ??= this.after(world.between(1, 10 * SECOND), read);
    };
    forge.listeners.add(hear);
    cancel = this.after(1, read);
    this.watches++;
    return () => {
      this.watches--;
      forge.listeners.delete(hear);
      cancel?.();
    };
  }

  private trainPorts(): TrainPorts {
    const { scene } = this;
    const { world, repo, forge, disk } = scene;
    return {
      git: {
        tip: this.request(() => ({ commit: repo.main.id, tree: repo.main.tree })),
        assemble: this.effect((_, onto, tickets) => repo.assemble(onto, tickets)),
        publish: this.request((_place, _forge, branch, commit) => {
          forge.push(branch, repo.get(commit));
          return branch;
        }),
        remove: this.request((_place, _forge, branch) => void repo.branches.delete(branch)),
      },
      store: {
        all: async () => JSON.parse(disk.get("train") ?? "[]"),
        save: this.effect((place, line) => void disk.set("train", JSON.stringify([{ ...place, line }]))),
      },
      rides: () => scene.trainIsOn,
      steer: this.effect((id, key) => scene.sendBack(id, key)),
      alert: this.effect((_, text) => world.say("alert", text)),
      landed: () => {},
      changed: () => {},
    };
  }

  private pulls(): Part {
    const { driver } = this;
    return {
      changed: (id) =>
        driver.entries.has(id) || this.agent(id).archived ? driver.poke(id) : void driver.add(id, REPO_PATH),
      waitsFor: (id) => {
        const { waiting, record } = driver.entries.get(id) ?? {};
        const { autopilotPaused } = this.agent(id).automation;
        const isRefused = Boolean(record?.verdict && record.verdict.decision !== "commented");
        const needsPerson =
          autopilotPaused || isRefused || Boolean(waiting?.hold) || this.scene.forge.traits.ci === "none";
        return { reason: waiting?.reason ?? "", needsPerson };
      },
    };
  }

  private train(): Part {
    return {
      changed: (id) => this.conductor.notice(id),
      waitsFor: (id) => {
        const [run] = this.conductor.runs();
        const siding = run?.line.sidings[id];
        return run ? { reason: siding?.reason ?? run.waiting.reason, needsPerson: siding?.until === null } : null;
      },
    };
  }

  private plans(): Part {
    const { disk, planner, world } = this.scene;
    const waits = new Map<string, string>();
    const save = (id: string, state: PlanState) => disk.set(`plan ${id}`, JSON.stringify(state));
    const step = this.effect((id: string) => {
      const agent = this.agent(id);
      const state: PlanState = JSON.parse(disk.get(`plan ${id}`) ?? "null") ?? NEW_PLAN;
      const key = `${id}:${state.review?.n}`;
      const subject = agent.plan ? { planHash: agent.plan, plan: agent.plan, amendments: 0 } : null;
      const isPlanning = agent.automation.planPhase === "planning";
      const facts = { state, isPlanning, subject, job: planner.find(key), isUnattended: true, cap: 3 };
      const next = decidePlan({ ...facts, agent: agent.isBusy ? "busy" : "resting" }, world.now);
      if (next.act === "store") save(id, next.state);
      if (next.act === "start-review")
        planner.ensure({ key, input: next.review.plan, repoPath: "", commit: null, sessionId: id });
      if (next.act === "cancel-review") planner.cancel(key);
      if (next.act === "end-planning") {
        for (const { n } of state.owed) agent.steer(`plan-${n}`, "plan");
        this.scene.endPlanning(id);
      }
      if (next.act === "steer") {
        save(id, { ...state, owed: state.owed.slice(1) });
        agent.steer(`plan-${next.n}`, "plan");
      }
      return next;
    });
    const pass = async (id: string) => {
      for (let count = 0; count < 20; count++) {
        const next = await step(id);
        if (next.act !== "wait") continue;
        if (next.until) this.after(next.until - world.now, () => pass(id));
        return void waits.set(id, next.reason);
      }
      world.require(false, "a pass of the plan gate ends");
    };
    return {
      changed: (id) => void (this.agent(id).task.planned && waits.get(id) !== "executing" && pass(id)),
      waitsFor: (id) => {
        const reason = waits.get(id);
        return this.agent(id).task.planned ? { reason: reason ?? "", needsPerson: reason === "operator" } : null;
      },
    };
  }
}
