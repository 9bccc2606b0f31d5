import { Fault } from "../../base/errors";
import type { Herd } from "../herd";
import { currentBranch, renameBranch } from "../worktree/create";
import type { LiveSession } from "./live";
import { slug } from "./names";
import { designation } from "./record";

/** The branch follows while it still has the name that Shepherd gave it. The worktree's folder stays where it is. */
export async function rename(herd: Herd, session: LiveSession, wanted: string): Promise<void> {
  const name = slug(wanted);
  if (!name) throw new Fault(400, "invalid_input", "A name needs at least one Latin letter or digit.");
  await herd.exclusive(session, () =>
    herd.serial.run(`worktree ${session.id}`, async () => {
      const { record } = session;
      if (name === record.name) return;
      const clash = herd.live
        .values()
        .find((other) => other.record.repoPath === record.repoPath && other.record.name === name);
      if (clash) throw new Fault(409, "name_taken", `${designation(clash.record)} is already called ${name}.`);
      const current = record.terminal ? null : await currentBranch(herd.workspace(record));
      const kept = herd.extensions.some((extension) => extension.keepsBranch?.(session));
      const follows = !kept && record.createsBranch && current === `shepherd/${record.name}`;
      const branch = follows
        ? await renameBranch({ ...herd.workspace(record), branch: current }, name)
        : (current ?? record.branch);
      await herd.update(session, { name, branch });
      if (follows) await herd.note(session, `Your branch has been renamed to ${branch}.`);
      await herd.tell(session.id, "renamed", `Renamed from ${record.name} to ${name}.`);
    }),
  );
}
