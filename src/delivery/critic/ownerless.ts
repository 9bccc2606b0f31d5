// With `criticAllPrs`, the critic also follows the open pull requests that no session owns.
import type { Db } from "../../base/database";
import type { PullDriver } from "../pulls/driver";
import { criticAllPrs } from "../pulls/settings";
import { ownerlessId } from "../pulls/store";

/** The newest. Each costs a model run, and a busy project can have thousands. */
const MAX_FOLLOWED = 50;

export async function reposReviewingAll(db: Db): Promise<string[]> {
  const rows = db.selectFrom("settings").select("repo").where("key", "=", criticAllPrs.key).where("value", "=", "true");
  return (await rows.execute()).map(({ repo }) => repo);
}

export async function followOwnerless(driver: PullDriver, repoPath: string, enabled: boolean): Promise<void> {
  const open = enabled ? await (await driver.ports.forge(repoPath)).listOpenPrs() : [];
  const entries = [...driver.entries.values()].filter((entry) => entry.repoPath === repoPath);
  // A session's PR that it has not noticed yet, and the train's batches, are not ownerless.
  const isOurs = (branch: string): boolean =>
    branch.startsWith("shepherd/train-") || entries.some(({ work }) => work?.value.branch === branch);
  const prs = open
    .filter((pr) => !pr.isDraft && !driver.ownerOf(repoPath, pr.number) && !isOurs(pr.headRefName))
    .sort((a, b) => b.number - a.number)
    .slice(0, MAX_FOLLOWED);
  for (const { id, hasSession, record } of entries) {
    if (hasSession || prs.some(({ number }) => number === record.pr?.number)) continue;
    // The findings on a PR that was merged meanwhile are still posted.
    if (record.review && enabled && record.pr?.state === "merged") continue;
    driver.remove(id);
    if (record.review) await driver.ports.critic.cancel(record.review.key);
  }
  for (const pr of prs) await driver.add(ownerlessId(repoPath, pr.number), repoPath, pr);
}
