// Gathers the facts that placement needs, and diverts a start to the machine that it chooses.
import { errorCode, Fault } from "../base/errors";
import { tryGit } from "../base/git";
import { hasPlanGate } from "../delivery/plans/feature";
import { chooseProfile } from "../herd/confinement/profile";
import type { Herd } from "../herd/herd";
import { CAPABILITIES } from "../herd/machines";
import { installedDefault } from "../herd/sessions/choice";
import { agentEnvironment } from "../herd/sessions/environment";
import type { Start } from "../herd/sessions/start";
import { checkUploads } from "../herd/sessions/uploads";
import type { NewTask, Session, Started } from "../herd/wire";
import type { Member } from "./member";
import { hostOf } from "./mirror";
import { type Need, place } from "./placement";
import type { Profile, Task } from "./protocol";
import type { Self } from "./self";
import { preferredPlatform } from "./settings";
import type { Machine } from "./wire";

/** A task that was placed here counts as load until it has a session, or for this long if it is held or fails. */
const STARTING_MS = 10_000;
/** A machine's profile may be minutes old, so these are believed only after a new probe. */
const STALE_REFUSALS = ["no_suitable_machine", "missing_capabilities", "remote_project_missing"];

type Asked = Pick<NewTask, "repoPath" | "target" | "requirements" | "agentProvider">;

export class Placer {
  private readonly startingHere = new Map<string, number>();
  private readonly startedAt: number;

  constructor(
    private readonly herd: Herd,
    private readonly self: Self,
    private readonly member: Member | null,
  ) {
    this.startedAt = herd.now();
  }

  /** This one first. */
  machines(): [Machine, ...Machine[]] {
    const { herd, self, member, startingHere } = this;
    for (const [id, at] of startingHere) {
      if (herd.findLive(id) || herd.now() - at > STARTING_MS) startingHere.delete(id);
    }
    const others = (member?.roster.listed() ?? []).map(({ name, profile, sessions, connection, load }) => {
      const coming = member?.dispatcher.waitingFor(name).filter(({ task }) => !sessions.has(task.id)).length ?? 0;
      return { ...described(profile, [...sessions.values()], coming), ...load, local: false, connection };
    });
    const sessions = herd.views().map(({ session }) => session);
    const here: Machine = {
      ...described(self.profile, sessions, startingHere.size),
      ...self.load(),
      leases: member?.leases.list() ?? [],
      local: true,
      connection: { state: "connected", since: this.startedAt },
    };
    return [here, ...others];
  }

  async need(asked: Asked, sandboxProfile: string, staysHere = false): Promise<Need> {
    const { herd, self } = this;
    const { repoPath, target, requirements = [] } = asked;
    const unknown = requirements.find((it) => !CAPABILITIES.includes(it) && !/^agent:./.test(it));
    if (unknown !== undefined) {
      throw new Fault(400, "invalid_input", `There is no capability "${unknown}". Known: ${CAPABILITIES.join(", ")}.`);
    }
    const agent = asked.agentProvider ?? installedDefault(herd, agentEnvironment(herd.context));
    const [project] = await Promise.all([self.projects.of(repoPath), self.probeIfOld()]);
    const implied = [`agent:${agent}`, `sandbox:${sandboxProfile}`];
    const preferred = herd.context.settings.get(preferredPlatform);
    return { project, agent, target, requirements, implied, staysHere, preferredPlatform: preferred };
  }

  /** `take` is called in the same turn as the choice, so that a burst of tasks spreads. */
  async choose<T>(need: Need, take: (machine: Machine) => T): Promise<Awaited<T>> {
    let machine: Machine;
    try {
      machine = place(this.machines(), need);
    } catch (error) {
      if (!STALE_REFUSALS.includes(errorCode(error) ?? "")) throw error;
      await Promise.all([this.self.probe(), this.member?.probeOthers()]);
      machine = place(this.machines(), need);
    }
    return await take(machine);
  }

  async divert(start: Start): Promise<Started | null> {
    const { herd, self, member } = this;
    const { request, origin, automation } = start;
    const isPlain = !request.target && !request.requirements?.length;
    if (member?.arrivals.starting.has(origin.id) || (isPlain && !member?.roster.mirrors.size)) return null;
    if (request.target && request.target.instanceId !== self.host.instanceId) refuseToMove(start);
    const staysHere = await isTiedHere(start);
    if (isPlain && staysHere) return null;

    const parent = origin.parentId ? herd.active(origin.parentId).record : null;
    const sandboxProfile = chooseProfile(herd, request, parent, origin.mayLoosen);
    const need = await this.need(request, sandboxProfile, staysHere);
    checkUploads(herd, request.images);
    return this.choose(need, (machine) => {
      if (machine.local || !member || need.project === null) {
        this.startingHere.set(origin.id, herd.now());
        return null;
      }
      const { id, variantGroup } = origin;
      const where = { id, ticket: id, instanceId: machine.instanceId, project: need.project };
      // A gate that this machine would apply is not lost on the way. The receiver may add its own.
      const gated = { ...automation, planGateEnabled: hasPlanGate(herd, start) || automation.planGateEnabled };
      const task = {
        request: { ...request, agentProvider: need.agent },
        automation: gated,
        variantGroup,
        sandboxProfile,
      };
      return member.dispatcher.send({ ...where, ...task } satisfies Task, hostOf(machine));
    });
  }
}

function described(profile: Profile, sessions: Session[], coming: number) {
  const working = sessions.filter(({ phase }) => phase === "working" || phase === "planning").length + coming;
  return { ...profile, projects: [...new Set(Object.values(profile.projects))], sessions: sessions.length, working };
}

function refuseToMove({ request, origin }: Start): void {
  if (request.afterSession) {
    throw new Fault(422, "after_remote", "A task that waits for another runs on this machine, where that one is.");
  }
  if (origin.parentId) throw new Fault(403, "child_refused", "An agent's sub-tasks run on its own machine.");
}

/** Whether it builds on what only this machine has, or belongs to this machine's automation. */
async function isTiedHere({ request, origin, automation }: Start): Promise<boolean> {
  const { afterSession, branch, pr, baseCommit, baseBranch, issueRef, repoPath } = request;
  const { auto, epicAuthoring, epicParent, issueNumber, landingRepair, mergeTrainPrs } = automation;
  const ties = [origin.parentId, origin.variantGroup, afterSession, branch, pr, baseCommit, issueRef];
  if ([...ties, auto, epicAuthoring, epicParent, issueNumber, landingRepair, mergeTrainPrs].some(Boolean)) return true;
  if (baseBranch === undefined) return false;
  return (await tryGit(repoPath, ["for-each-ref", "--count=1", `refs/remotes/*/${baseBranch}`])).stdout === "";
}
