// The fleet, as the server wires it in. A machine that works alone loads nothing of NATS and changes no route.
import type { Feature } from "../base/feature";
import { inBackground } from "../base/log";
import type { Train } from "../delivery/train/feature";
import type { Notifier } from "../herd/notifications/notifier";
import type { Admission } from "../intake/admission/feature";
import { autoDrainEnabled } from "../intake/drain/settings";
import type { Intake } from "../intake/issues/feature";
import { brokerAddress } from "./address";
import type { LeasePorts } from "./leases";
import type { Member } from "./member";
import { Placer } from "./placer";
import { fleetRoutes } from "./routes";
import { Self } from "./self";
import type { Local } from "./services";
import { authorityFile, brokerUrl, credentialsFile, defaultName, machineName } from "./settings";

export { fleetSettings } from "./settings";
export { fleetMigrations } from "./tables";

export type FleetApi = ReturnType<typeof fleetRoutes>;

/** A merge or a start that was allowed this long ago is over. */
const UNDER_WAY_MS = 60_000;

interface Parts extends Local {
  notifier: Notifier;
  train: Train;
  admission: Admission;
  issues: Intake;
}

export async function createFleet(parts: Parts): Promise<Feature<FleetApi>> {
  const { herd, admission } = parts;
  const { db, settings } = herd.context;
  const name = settings.get(machineName) ?? defaultName();
  const { seed } = await db.selectFrom("fleet_identity").selectAll().executeTakeFirstOrThrow();
  const self = new Self(herd, admission.usage, { name, instanceId: Bun.randomUUIDv5(name, seed) });
  const url = settings.get(brokerUrl);
  const member = url ? await createMember(parts, self, url) : null;
  const placer = new Placer(herd, self, member);
  herd.extensions.push({
    divert: (start) => placer.divert(start),
    diverted: (id) => (member && !member.arrivals.starting.has(id) ? member.dispatcher.find(id) : null),
  });
  const forwarded = member && (await import("./forward-routes")).forwarding(parts, name, member);
  return {
    routes: { ...forwarded?.routes, ...fleetRoutes(herd, self, placer, member) },
    sockets: forwarded?.sockets,
    interrupt: () => member?.dispatcher.releaseCallers(),
    start: async () => member?.start() ?? (() => {}),
  };
}

async function createMember(parts: Parts, self: Self, url: string): Promise<Member> {
  const { herd, train, issues } = parts;
  const { settings, events } = herd.context;
  const address = brokerAddress(url, settings.get(credentialsFile), settings.get(authorityFile));
  const { Member } = await import("./member");
  // A drain that is full asks for nothing, and another machine must not start more meanwhile.
  const isDraining = (repoPath: string): boolean =>
    settings.get(autoDrainEnabled, repoPath) ||
    herd.live.values().some(({ record }) => record.auto && record.repoPath === repoPath);
  const keeps: LeasePorts["keeps"] = (kind, repoPath, idleMs) =>
    idleMs < UNDER_WAY_MS || (kind === "drain" && isDraining(repoPath));
  const member = new Member(parts, self, address, keeps);
  await member.load();
  issues.gates.push(({ repoPath }) => member.leases.ask("drain", repoPath));
  train.guards.push(({ repoPath }) => member.leases.ask("train", repoPath));
  // Each machine merges only its own sessions, so trains take turns.
  events.on("mergetrain:landed", (landed) => {
    const release = member.leases.release((kind, repoPath) => kind === "train" && repoPath === landed.repoPath);
    inBackground("Releasing a lease", release);
  });
  return member;
}
