import type { Register } from "../../base/cli/cli";
import { table, timeText } from "../../base/cli/output";
import { allSessions, designations } from "../../herd/commands/lookup";
import type { HerdApi } from "../../herd/routes";
import { registerPlans } from "../plans/commands";
import { registerQueue } from "../queue/commands";
import type { JobsApi } from "./feature";

export const registerJobs: Register = (program, cli) => {
  program.commandsGroup("Plans and jobs:");
  registerPlans(program, cli);
  registerQueue(program, cli);
  program
    .command("jobs")
    .description("List the newest reviews and other role runs, with their tokens and why any failed")
    .action(async () => {
      const { api } = await cli.connect<JobsApi & HerdApi>("full");
      const [jobs, sessions] = await Promise.all([api.call("GET /api/jobs"), allSessions(api)]);
      const desig = designations(sessions);
      const rows = jobs.map((job) => [
        timeText(job.createdAt),
        job.role,
        job.sessionId && desig(job.sessionId),
        [job.provider, job.model].filter(Boolean).join(" "),
        job.tokens && Object.values(job.tokens).reduce((sum, count) => sum + count),
        job.failure ? `failed: ${job.failure.message}` : job.state,
      ]);
      cli.print(jobs, () => table(["TIME", "ROLE", "SESSION", "AGENT", "TOKENS", "STATE"], rows, "no jobs"));
    });
};
