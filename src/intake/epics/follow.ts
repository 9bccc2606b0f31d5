// A landing pull request has no session, so it is observed here with the parts that observe a session's.
import { blockers } from "../../delivery/pulls/blockers";
import { checkGroups } from "../../delivery/pulls/checks";
import type { PullDriver } from "../../delivery/pulls/driver";
import { Entry, summaryOf } from "../../delivery/pulls/entry";
import { emptyRecord } from "../../delivery/pulls/facts";
import { mergeByNumber } from "../../delivery/pulls/merge";
import { connect, observe } from "../../delivery/pulls/observe";
import { isAncestor } from "../../forge/local/refs";
import type { LandingFacts } from "../drain/facts";
import type { LandingWatch } from "../drain/ports";

export function followLanding(driver: PullDriver, repoPath: string, number: number, changed: () => void): LandingWatch {
  const ports = { ...driver.ports, store: { load: async () => null, save: async () => {} } };
  const entry = new Entry(`landing ${number}`, repoPath, false, emptyRecord(), ports, { changed, claim: () => null });
  let level = { of: "", isLevel: false };

  async function read(fresh = false): Promise<LandingFacts | null> {
    const forge = await connect(entry);
    if (!entry.record.pr) await entry.apply({ record: { pr: summaryOf(forge, await forge.readHeader(number)) } });
    if (fresh) {
      await entry.reread(forge);
      entry.survey = null;
    }
    await observe(entry);
    const own = entry.facts();
    const { pr, survey, stale } = own;
    if (!pr || (pr.state === "OPEN" && !survey && !stale)) return null;
    const of = `${survey?.baseSha} ${pr.headRefOid}`;
    if (survey && level.of !== of) level = { of, isLevel: await isAncestor(repoPath, survey.baseSha, pr.headRefOid) };
    // The critic has judged each child. A repair session's own changes are judged as that session's.
    const repair = driver.facts(driver.ownerOf(repoPath, number) ?? "");
    return {
      pr,
      blockers: blockers(repair ?? { ...own, policy: { ...own.policy, critic: false } }),
      failing: checkGroups(pr, own.config).failing,
      isLevel: level.of === of && level.isLevel,
      files: survey?.files ?? [],
    };
  }

  return {
    read,
    async merge(pr) {
      // Asked again, a merge queue would refuse.
      if (!entry.pr?.queue.entry)
        await mergeByNumber(driver, repoPath, number, { by: "automation", headSha: pr.headRefOid });
      if ((await read(true))?.pr.state === "OPEN") throw new Error("The forge has queued the merge.");
    },
    stop: () => entry.unwatch(),
  };
}
