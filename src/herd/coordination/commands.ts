import type { Register } from "../../base/cli/cli";
import { table } from "../../base/cli/output";
import type { CoordinationApi } from "./feature";

export const registerCoordination: Register = (program, cli) => {
  program
    .commandsGroup("Coordination:")
    .command("conflicts")
    .description("List the merge conflicts that lie ahead, uncommitted work included")
    .action(async () => {
      const { api } = await cli.connect<CoordinationApi>("read");
      const conflicts = await api.call("GET /api/conflicts");
      const rows = conflicts.flatMap(({ a, b, files }) => files.map((file) => [a, b, file]));
      cli.print(conflicts, () => table(["SESSION", "WITH", "FILE"], rows, "no conflicts"));
    });
};
