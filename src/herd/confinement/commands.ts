import type { Register } from "../../base/cli/cli";
import { table } from "../../base/cli/output";
import type { HerdApi } from "../routes";
import type { ConfinementApi } from "./feature";

export const registerConfinement: Register = (program, cli) => {
  const egress = program
    .commandsGroup("Settings:")
    .command("egress")
    .description("List the hosts that the sandboxes of autonomous sessions have blocked")
    .action(async () => {
      const { api } = await cli.connect<ConfinementApi & HerdApi>("read");
      const [drops, sessions] = await Promise.all([api.call("GET /api/egress-drops"), api.call("GET /api/sessions")]);
      const rows = sessions.flatMap(({ id, desig }) => (drops[id] ?? []).map((host) => ({ id, desig, host })));
      cli.print(rows, () =>
        table(
          ["SESSION", "HOST"],
          rows.map(({ desig, host }) => [desig, host]),
          "No host is blocked.",
        ),
      );
    });

  egress
    .command("allow")
    .description("Allow a host for the session's repository, at once")
    .argument("<session>", "a designation such as TASK-07, or an id")
    .argument("<host>", "a host, or host:port")
    .action(async (id: string, host: string) => {
      const { api } = await cli.connect<ConfinementApi>("full");
      const result = await api.call("POST /api/sessions/:id/egress/allow", { params: { id }, body: { host } });
      cli.print(result, () => `Autonomous sessions in ${result.repoPath} can now reach ${host}.`);
    });
};
