// Helpers for tests and benchmarks of the merge train.
import type { TrainStatus } from "../../src/delivery/train/wire";
import type { TestHerd } from "./herd";
import { pullHelpers } from "./pulls";
import { until } from "./until";

export function trainHelpers(herd: TestHerd) {
  const pulls = pullHelpers(herd);
  const status = async (repoPath: string) =>
    (await herd.api.call("GET /api/automerge")).find((train) => train.repoPath === repoPath) as TrainStatus;

  return {
    ...pulls,
    status,
    /** One session on autopilot for each set of files, each with a PR whose checks are done. The train is still off. */
    async riders(repoPath: string, changes: Record<string, string>[], runCi?: () => unknown) {
      await pulls.configure(repoPath, { criticEnabled: false });
      const sessions = await Promise.all(
        changes.map((files) => pulls.withCommit(files, { repoPath, name: Object.keys(files)[0] })),
      );
      for (const { params } of sessions) await herd.api.call("POST /api/sessions/:id/git/pr", { params, body: {} });
      await pulls.configure(repoPath, { autopilotEnabled: true });
      await runCi?.();
      const prs = await Promise.all(
        sessions.map(({ id }) => pulls.prWhen(id, (pr) => pr.checks === "success" || pr.noCi)),
      );
      return sessions.map((session, index) => ({ ...session, number: prs[index]?.number }));
    },
    /** The repository's train, once `holds` is true of it. `meanwhile` runs before each look. */
    trainWhen: (repoPath: string, holds: (train: TrainStatus) => unknown, meanwhile?: () => unknown) =>
      until(`${holds}`, async () => {
        await meanwhile?.();
        return [await status(repoPath)].find(holds);
      }).catch(async (error) => {
        throw new Error(`${error}\n${JSON.stringify(await status(repoPath), null, 1)}\n${herd.server.log}`);
      }),
    /** The steers that the session got after its task. */
    woken: async (id: string) => (await herd.steers(id)).filter(({ source }) => source !== "task"),
  };
}
