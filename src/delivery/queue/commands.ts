import type { Register } from "../../base/cli/cli";
import { table } from "../../base/cli/output";
import { SESSION_ARGUMENT } from "../../herd/commands/lookup";
import { openGated } from "../jobs/open-session";
import type { Queue, StepStatus } from "./wire";

export const registerQueue: Register = (program, cli) => {
  const queue = program.command("queue").description("Show a session's build queue, approve it, or mark a step");
  const print = (result: Queue): void => cli.print(result, () => queueText(result));

  queue
    .command("show", { isDefault: true })
    .description("List the steps of the build queue")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { api, params } = await openGated(cli, reference);
      print(await api.call("GET /api/sessions/:id/queue", { params }));
    });

  queue
    .command("approve")
    .description("Approve the build queue, and tell the agent to begin")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { api, params } = await openGated(cli, reference);
      print(await api.call("POST /api/sessions/:id/queue/approve", { params }));
    });

  queue
    .command("step")
    .description("Set the status of one step")
    .argument(...SESSION_ARGUMENT)
    .argument("<step>", "its id, or 8 or more characters from its start")
    .argument("<status>", "pending, active, done or skipped")
    .action(async (reference: string, stepId: string, status: StepStatus) => {
      const { api, params } = await openGated(cli, reference);
      const call = { params: { ...params, stepId }, body: { status } };
      print(await api.call("POST /api/sessions/:id/queue/steps/:stepId", call));
    });
};

function queueText({ steps, approved }: Queue): string {
  if (steps.length === 0) return "no steps";
  const rows = steps.map(({ id, status, title }) => [id, status, title]);
  return `${table(["ID", "STATUS", "STEP"], rows)}\n${approved ? "approved" : "waits for approval"}`;
}
