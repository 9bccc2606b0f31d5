import type { Register } from "../../base/cli/cli";
import { table } from "../../base/cli/output";
import { designations, openSession, SESSION_ARGUMENT } from "../../herd/commands/lookup";
import type { HerdApi } from "../../herd/routes";
import type { MachineApi } from "../feature";
import type { Preview } from "../wire";

const localUrl = ({ previewPort }: Preview): string => `http://127.0.0.1:${previewPort}/`;

export const registerPreview: Register = (program, cli) => {
  const preview = program
    .command("preview")
    .description("List the sessions' live previews")
    .action(async () => {
      const { api } = await cli.connect<MachineApi & HerdApi>("read");
      const [previews, sessions] = await Promise.all([api.call("GET /api/preview"), api.call("GET /api/sessions")]);
      const name = designations(sessions);
      const rows = Object.entries(previews).map(([id, it]) => [
        name(id),
        localUrl(it),
        it.tailnetUrl ?? it.serve,
        it.devPort,
      ]);
      cli.print(previews, () =>
        table(["SESSION", "URL", "TAILNET", "DEV PORT"], rows, "No session runs a dev server."),
      );
    });

  preview
    .command("start")
    .description("Start a session's dev server with the repository's command, or ask its agent to")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { params } = await openSession(cli, reference);
      const { api } = await cli.connect<MachineApi>("full");
      const answer = await api.call("POST /api/sessions/:id/preview/start", { params });
      const what = answer.by === "command" ? "Started the command." : "Asked the agent.";
      cli.print(answer, () =>
        answer.preview ? localUrl(answer.preview) : `${what} \`shepherd preview\` shows the address once it answers.`,
      );
    });

  preview
    .command("stop")
    .description("End a session's dev server")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { params } = await openSession(cli, reference);
      const { api } = await cli.connect<MachineApi>("full");
      cli.print(await api.call("POST /api/sessions/:id/preview/stop", { params }), () => "Stopped the dev server.");
    });
};
