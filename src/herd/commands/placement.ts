// `--on` and `--require`.
import type { z } from "zod";
import type { ApiClient } from "../../base/api-client";
import { usage } from "../../base/cli/exit";
import { warn } from "../../base/cli/output";
import type { Route } from "../../base/routes";
import { CAPABILITIES } from "../machines";
import type { Host, NewTask } from "../wire";
import type { Client } from "./lookup";

export interface PlacementFlags {
  on?: string;
  wait?: boolean;
  require?: string[];
}

/** The herd works without the fleet, and cannot import its types. */
type PlacementApi = {
  "POST /api/placement": Route<
    z.ZodUndefined,
    z.ZodType<{ repoPath: string }, { repoPath: string }>,
    z.ZodType<{ machines: Host[] }>
  >;
};

export function parseRequirements(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((word) => word.trim().toLowerCase() || [])];
}

export async function placement(
  api: Client,
  repoPath: string,
  { on, wait, require: requirements }: PlacementFlags,
): Promise<Pick<NewTask, "target" | "requirements">> {
  for (const requirement of requirements ?? []) {
    if (!CAPABILITIES.includes(requirement)) warn(`"${requirement}" is no capability that this CLI knows.`);
  }
  if (on === undefined) {
    if (wait) throw usage("--wait waits for the machine that --on names.");
    return { requirements };
  }
  const { machines } = await (api as unknown as ApiClient<PlacementApi>).call("POST /api/placement", {
    body: { repoPath },
  });
  const machine = machines.find(({ instanceId, name }) => [instanceId, name].includes(on.trim().toLowerCase()));
  if (machine) return { target: { instanceId: machine.instanceId, wait }, requirements };
  const names = machines.map(({ name }) => name).join(", ");
  throw usage(`No machine "${on}" has this project checked out. These do: ${names}.`);
}
