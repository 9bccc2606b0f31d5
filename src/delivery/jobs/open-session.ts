import type { ApiClient } from "../../base/api-client";
import type { Cli } from "../../base/cli/cli";
import { openSession } from "../../herd/commands/lookup";
import type { JobsApi } from "./feature";

/** The session that a command names, and a client for the routes of its plan and queue. */
export async function openGated(
  cli: Cli,
  reference: string,
): Promise<{ api: ApiClient<JobsApi>; desig: string; params: { id: string } }> {
  const { api, session, params } = await openSession(cli, reference);
  return { api: api as unknown as ApiClient<JobsApi>, desig: session.desig, params };
}
