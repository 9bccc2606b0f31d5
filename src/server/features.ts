// The one place where features are wired into the server.
import type { Context } from "../base/context";
import type { Migration } from "../base/database";
import type { Frame } from "../base/events";
import type { Feature, Stop } from "../base/feature";
import type { Caller, SocketRoutes } from "../base/routes";
import type { Setting } from "../base/setting";
import { createJobs, type JobsApi, jobMigrations, jobSettings } from "../delivery/jobs/feature";
import { createPulls, type PullsApi, pullMigrations, pullSettings } from "../delivery/pulls/feature";
import { notifyOfPulls } from "../delivery/pulls/notify";
import { createTrain, type TrainApi, trainMigrations, trainSettings } from "../delivery/train/feature";
import { type ConfinementApi, confinementSettings, createConfinement } from "../herd/confinement/feature";
import { narrowFrame, narrowRoutes } from "../herd/confinement/sight";
import {
  type CoordinationApi,
  coordinationMigrations,
  coordinationSettings,
  createCoordination,
} from "../herd/coordination/feature";
import { createHerd, herdFeature } from "../herd/feature";
import {
  createNotifications,
  type NotificationsApi,
  notificationMigrations,
  notificationSettings,
} from "../herd/notifications/feature";
import type { HerdApi } from "../herd/routes";
import { herdSettings } from "../herd/settings";
import { herdMigrations } from "../herd/tables";
import {
  createAdmission,
  type AdmissionApi,
  admissionMigrations,
  admissionSettings,
} from "../intake/admission/feature";
import { createIssues, type IssuesApi, issueMigrations, issueSettings } from "../intake/issues/feature";
import { createUpkeep, type UpkeepApi, upkeepMigrations, upkeepSettings } from "../upkeep/feature";
import { createFleet, type FleetApi, fleetMigrations, fleetSettings } from "../fleet/feature";
import { createAssistant, type AssistantApi, assistantMigrations, assistantSettings } from "../assistant/feature";
import { createMachine, type MachineApi, machineMigrations, machineSettings } from "../machine/feature";

export interface Features extends Pick<Feature, "routes" | "mounts" | "hosts" | "reported"> {
  sockets: SocketRoutes;
  sessionKeys: {
    /** The session whose ingress key this is. */
    verify(headerValue: string): string | null;
    descendsFrom(id: string, ancestorId: string): boolean;
    isConfined(id: string): boolean;
    /** A role's job has a key too, made from its own id. */
    isJob(id: string): boolean;
  };
  /** What the caller may hear of an event. */
  frameFor(caller: Caller, frame: Frame): Frame | null;
  /** Requests wait until this has finished. */
  start(): Promise<void>;
  /** Ends long requests, which would hold up a stop. */
  interrupt(): void;
  /** Leaves agents running. Also called after a `start` that failed. */
  stop(): Promise<void>;
}

/** The types of all features' routes, for the typed client. */
export type FeatureApi = HerdApi &
  ConfinementApi &
  NotificationsApi &
  CoordinationApi &
  MachineApi &
  JobsApi &
  PullsApi &
  TrainApi &
  AdmissionApi &
  IssuesApi &
  UpkeepApi &
  FleetApi &
  AssistantApi;

export const migrations: Migration[] = [
  ...herdMigrations,
  ...notificationMigrations,
  ...coordinationMigrations,
  ...machineMigrations,
  ...jobMigrations,
  ...pullMigrations,
  ...trainMigrations,
  ...admissionMigrations,
  ...issueMigrations,
  ...upkeepMigrations,
  ...fleetMigrations,
  ...assistantMigrations,
];

export const settingsTable: Setting[] = [
  ...herdSettings,
  ...confinementSettings,
  ...notificationSettings,
  ...coordinationSettings,
  ...machineSettings,
  ...jobSettings,
  ...pullSettings,
  ...trainSettings,
  ...admissionSettings,
  ...issueSettings,
  ...upkeepSettings,
  ...fleetSettings,
  ...assistantSettings,
];

export async function createFeatures(
  context: Context,
  addresses: { url: string; ingressUrl: string },
): Promise<Features> {
  const herd = createHerd(context, addresses);
  const confinement = await createConfinement(herd);
  const jobs = await createJobs(herd);
  const pulls = await createPulls(herd, jobs);
  const notifications = await createNotifications(herd);
  notifyOfPulls(pulls, notifications.notifier);
  const coordination = await createCoordination(herd);
  const machine = await createMachine(herd, notifications.notifier);
  const train = await createTrain(herd, pulls, notifications.notifier);
  const parts = { herd, notifier: notifications.notifier, machine, jobs, pulls, train };
  const admission = await createAdmission(parts);
  const intakeParts = { ...parts, admission };
  const issues = await createIssues(intakeParts);
  const features: Feature[] = [
    confinement,
    herdFeature(herd),
    notifications,
    coordination,
    machine,
    jobs,
    pulls,
    train,
    admission,
    issues,
  ];
  const merged = <Part extends "routes" | "sockets" | "mounts" | "reported">(part: Part): NonNullable<Feature[Part]> =>
    Object.assign({}, ...features.map((feature) => feature[part]));
  // Each of the top row is given the routes so far, to call or to wrap. A later route replaces one with its key.
  for (const create of [createUpkeep, createFleet, createAssistant]) {
    const all = { ...intakeParts, issues, routes: merged("routes"), sockets: merged("sockets") };
    features.push(await create(all));
  }
  const stops: Stop[] = [];
  return {
    routes: narrowRoutes(herd, merged("routes")),
    frameFor: (caller, frame) => narrowFrame(herd, caller, frame),
    sockets: merged("sockets"),
    mounts: merged("mounts"),
    reported: merged("reported"),
    hosts: features.flatMap((feature) => feature.hosts ?? []),
    sessionKeys: {
      verify(key) {
        const id = herd.keys.verify(key);
        return id !== null && (herd.live.has(id) || jobs.isRunning(id)) ? id : null;
      },
      isJob: (id) => !herd.live.has(id),
      isConfined: (id) => herd.live.get(id)?.record.sandboxProfile !== "trusted",
      descendsFrom: (id, ancestorId) => herd.descendsFrom(id, ancestorId),
    },
    async start() {
      for (const feature of features) stops.push(await feature.start());
    },
    interrupt() {
      for (const feature of features) feature.interrupt?.();
    },
    async stop() {
      for (const stop of stops.reverse()) await stop();
    },
  };
}
