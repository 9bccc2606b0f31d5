import type { Register } from "../../base/cli/cli";
import { table, timeText } from "../../base/cli/output";
import { truncate } from "../../base/text";
import { created } from "../../herd/commands/new";
import { registerSchedules } from "../schedules/commands";
import { registerUsage } from "../usage/commands";
import type { AdmissionApi } from "./feature";

const PROMPT_CHARS = 50;

export const registerAdmission: Register = (program, cli) => {
  const held = program.commandsGroup("Work intake:").command("held").description("Tasks that wait to start");
  held
    .command("list", { isDefault: true })
    .alias("ls")
    .description("List the held tasks, oldest first, with what each waits for")
    .action(async () => {
      const { api } = await cli.connect<AdmissionApi>("submit");
      const tasks = await api.call("GET /api/held");
      const rows = tasks.map(({ id, repoPath, input, waitingFor, releaseAt, error }) => [
        id,
        repoPath.split("/").at(-1),
        truncate(input.prompt, PROMPT_CHARS),
        error ? `${waitingFor}: ${error}` : waitingFor,
        timeText(releaseAt),
      ]);
      cli.print(tasks, () => table(["ID", "REPO", "PROMPT", "WAITS FOR", "UNTIL"], rows, "no held tasks"));
    });
  held
    .command("spawn")
    .description("Start a held task now")
    .argument("<id>", "from `shepherd held list`")
    .option("--provider <agent>", "start it on this agent instead")
    .action(async (id: string, flags: { provider?: string }) => {
      const { api } = await cli.connect<AdmissionApi>("submit");
      const session = await api.call("POST /api/held/:id/spawn", {
        params: { id },
        body: { agentProvider: flags.provider },
      });
      cli.print(session, () => created(session));
    });
  held
    .command("discard")
    .description("Drop a held task")
    .argument("<id>", "from `shepherd held list`")
    .action(async (id: string) => {
      const { api } = await cli.connect<AdmissionApi>("submit");
      cli.print(
        { ...(await api.call("DELETE /api/held/:id", { params: { id } })), id },
        () => `${id} is not held any more`,
      );
    });
  registerUsage(program, cli);
  registerSchedules(program, cli);
};
