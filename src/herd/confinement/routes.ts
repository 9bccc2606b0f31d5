import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../herd";
import { blockedHosts } from "./blocked";
import { Host, repoHosts } from "./settings";

export function confinementRoutes(herd: Herd) {
  return {
    "GET /api/egress-drops": route({
      summary: "By session id, the hosts that its sandbox blocked and that are still not allowed",
      scope: "read",
      response: z.record(z.string(), z.array(z.string())),
      handle() {
        const records = [...herd.live.values()].map(({ record }) => record);
        const confined = records.filter((record) => record.sandboxProfile === "autonomous");
        const entries = confined.map((record) => [record.id, blockedHosts(herd, record)] as const);
        return Object.fromEntries(entries.filter(([, hosts]) => hosts.length > 0));
      },
    }),
    "POST /api/sessions/:id/egress/allow": route({
      summary: "Add a host to egressExtraHosts of the session's repository. Running sessions reach it at once",
      scope: "full",
      body: z.object({ host: Host }),
      response: z.object({ repoPath: z.string(), egressExtraHosts: z.array(z.string()) }),
      async handle({ params, body: { host } }) {
        const { settings } = herd.context;
        const { repoPath } = herd.task(params.id).record;
        return herd.serial.run(`hosts ${repoPath}`, async () => {
          const waiting = [...herd.live.values()].filter(
            ({ record }) => record.repoPath === repoPath && blockedHosts(herd, record).includes(host),
          );
          const egressExtraHosts = [...new Set([...settings.get(repoHosts, repoPath), host])];
          await settings.update(repoPath, { egressExtraHosts });
          for (const session of waiting) {
            await herd.note(session, `The operator has allowed the host ${host}.`);
            await herd.tell(session.id, "egress-allowed", `Allowed ${host} for the repository.`);
          }
          return { repoPath, egressExtraHosts };
        });
      },
    }),
  };
}
