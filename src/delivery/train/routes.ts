import { z } from "zod";
import { route } from "../../base/routes";
import { Session } from "../../herd/wire";
import type { Services } from "./feature";
import { autoMergeEnabled } from "./settings";
import { TrainStatus } from "./wire";

export function trainRoutes({ herd, pulls, conductor, board }: Services) {
  return {
    "GET /api/automerge": route({
      summary: "The merge train of each repository that has it on, or has a session",
      scope: "full",
      response: z.array(TrainStatus),
      async handle() {
        const stored = herd.context.db.selectFrom("settings").select("repo").where("key", "=", autoMergeEnabled.key);
        const repos = new Set([
          ...(await stored.where("value", "=", "true").execute()).map(({ repo }) => repo),
          ...herd.views().map(({ session }) => session.repoPath),
          ...conductor.runs().flatMap(({ place, line }) => (line.alert ? place.repoPath : [])),
        ]);
        return [...repos].sort().map((repoPath) => board.update(repoPath));
      },
    }),
    "PUT /api/sessions/:id/automerge": route({
      summary: "Put a session on the train or take it off; null follows the repository. It also renews its tries",
      scope: "full",
      body: z.strictObject({ enabled: z.boolean().nullable() }),
      response: Session,
      async handle({ params, body: { enabled } }) {
        const session = herd.task(params.id);
        const { id, record } = session;
        await herd.update(session, { autoMergeEnabled: enabled });
        herd.context.events.publish("session:automerge", { id, enabled });
        if (enabled !== false) await conductor.retry(record.repoPath, id);
        pulls.driver.poke(id);
        return herd.show(id);
      },
    }),
  };
}
