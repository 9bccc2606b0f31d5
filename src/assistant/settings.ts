import { z } from "zod";
import { type Setting, setting } from "../base/setting";
import { roleSettings } from "../delivery/jobs/settings";
import { Host } from "../herd/confinement/settings";

const Permission = z.enum(["off", "ask", "allowed"]);
type Permission = z.infer<typeof Permission>;

function permission(name: string, byDefault: Permission, what: string): Setting<Permission> {
  return setting({
    key: `assistant${name}`,
    level: "global",
    schema: Permission,
    default: byDefault,
    group: "Assistant",
    label: name,
    help: `Whether the Assistant may ${what}.`,
  });
}

export const permissions = {
  start: permission("Start", "allowed", "start tasks"),
  steer: permission("Steer", "ask", "steer agents and answer a plan's questions"),
  sessions: permission("Sessions", "ask", "interrupt, resume, relaunch and archive sessions"),
  approve: permission("Approve", "ask", "answer an agent's prompts, release plans and queues, and open and merge PRs"),
  automation: permission("Automation", "ask", "change automation, queue issues, release held tasks and halt the herd"),
};
export type Group = keyof typeof permissions;

export const assistantAgent = roleSettings("assistant", "Assistant");

export const sharedBrowserEnabled = setting({
  key: "sharedBrowserEnabled",
  level: "repo",
  schema: z.boolean(),
  default: false,
  group: "Shared Browser",
  label: "Shared Browser",
  help: "Gives the repository a Chromium profile. Its agents can use every login that you make there.",
});

export const browserAllowedHosts = setting({
  key: "browserAllowedHosts",
  level: "repo",
  schema: z.array(Host),
  default: [],
  group: "Shared Browser",
  label: "Hosts for autonomous sessions",
  help: "An autonomous session's browser reaches only these hosts and its own preview, and gets only their cookies.",
});

export const chromiumProgram = setting<string | null>({
  key: "chromiumBin",
  level: "env",
  env: "SHEPHERD_CHROMIUM_BIN",
  schema: z.string().nullable(),
  default: null,
  group: "Shared Browser",
  label: "Chromium",
  help: "The Shared Browser's program. Unless set, Chromium or Chrome is looked for on PATH.",
});

export const assistantSettings: Setting[] = [
  ...Object.values(permissions),
  ...assistantAgent.rows,
  sharedBrowserEnabled,
  browserAllowedHosts,
  chromiumProgram,
];
