import { z } from "zod";
import { Fault } from "../base/errors";
import { Reply, route } from "../base/routes";
import { repoProfile } from "../herd/confinement/settings";
import type { Herd } from "../herd/herd";
import { repoAt } from "../herd/sessions/create";
import { Host, NewTask, Ok, Started } from "../herd/wire";
import type { Member } from "./member";
import { hostOf } from "./mirror";
import { hasProject, missingOn } from "./placement";
import type { Placer } from "./placer";
import type { Self } from "./self";
import { Machines, Placement, PlacementRequest, RemoteDispatch } from "./wire";

const ok = { ok: true } as const;

export function fleetRoutes(herd: Herd, self: Self, placer: Placer, member: Member | null) {
  function joined(): Member {
    if (member) return member;
    throw new Fault(404, "no_fleet", "This machine works alone. SHEPHERD_NATS_URL joins it to a fleet.");
  }
  return {
    "GET /api/instance": route({
      summary: "This machine's lasting id, name and platform",
      scope: "read",
      response: Host.extend({ inFleet: z.boolean() }),
      handle: () => ({ ...self.host, inFleet: member !== null }),
    }),
    "GET /api/machines": route({
      summary: "The machines of the fleet, with their capabilities, projects and load",
      scope: "read",
      response: Machines,
      handle: () => self.probeIfOld().then(() => ({ broker: member?.broker ?? null, machines: placer.machines() })),
    }),
    "DELETE /api/machines/:name": route({
      summary: "Stop listing a disconnected machine and its sessions here, until it connects again",
      scope: "full",
      response: Ok,
      async handle({ params: { name = "" } }) {
        const { roster, dispatcher } = joined();
        const mirror = roster.mirrors.get(name.toLowerCase());
        if (!mirror) throw new Fault(404, "machine_not_found", `No other machine is named ${name}.`);
        if (mirror.isConnected)
          throw new Fault(409, "machine_connected", `${name} is connected. Stop its server first.`);
        if (dispatcher.waitingFor(mirror.name).length > 0) {
          throw new Fault(409, "machine_awaited", `Tasks wait for ${name}. Cancel or redirect them first.`);
        }
        return roster.forget(mirror).then(() => ok);
      },
    }),
    "POST /api/placement": route({
      summary: "Where a task would run. It stores nothing",
      scope: "submit",
      agents: "any",
      body: PlacementRequest,
      response: Placement,
      async handle({ body }) {
        const repoPath = await repoAt(herd, body.repoPath);
        const profile = body.sandboxProfile ?? herd.context.settings.get(repoProfile, repoPath);
        const need = await placer.need({ ...body, repoPath }, profile);
        const choice = await placer.choose(need, hostOf).catch((error: unknown) => {
          if (error instanceof Fault) return error;
          throw error;
        });
        const machines = placer.machines().filter((machine) => hasProject(machine, need));
        return {
          active: machines.length > 1,
          project: need.project,
          machines: machines.map((machine) => ({ ...machine, missing: missingOn(machine, need) })),
          chosen: choice instanceof Fault ? null : choice,
          refusal: choice instanceof Fault ? { code: choice.code, error: choice.message } : null,
        };
      },
    }),
    "GET /api/remote-dispatches": route({
      summary: "The tasks that wait for a machine, or that it refused after a wait",
      scope: "submit",
      response: z.array(RemoteDispatch),
      handle: () => member?.dispatcher.list() ?? [],
    }),
    "DELETE /api/remote-dispatches/:id": route({
      summary: "Cancel a task that its machine has not taken",
      scope: "submit",
      response: Ok,
      async handle({ params }) {
        await joined().dispatcher.cancel(params.id);
        return ok;
      },
    }),
    "POST /api/remote-dispatches/:id/redirect": route({
      summary: "Send a task that its machine has not taken to another, or to the best one; 200 if it waits again",
      scope: "submit",
      body: NewTask.pick({ target: true }),
      response: Started,
      status: 201,
      async handle({ params: { id }, body: { target } }) {
        const { dispatcher } = joined();
        const { request, sandboxProfile } = dispatcher.get(id).task;
        const need = await placer.need({ ...request, target }, sandboxProfile);
        const started = await placer.choose(need, (machine) => dispatcher.redirect(id, hostOf(machine)));
        return "held" in started ? new Reply(started, { status: 200 }) : started;
      },
    }),
  };
}
