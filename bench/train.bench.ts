// What it costs to land ten pull requests, on a real server whose CI is a `check` that counts its own runs.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startHerd, type TestHerd } from "../test/support/herd";
import { commitFiles } from "../test/support/scratch";
import { trainHelpers } from "../test/support/train";
import type { Figure } from "./measure";

const PRS = 10;

/** `bad` passes alone, and fails once it meets a change that the base gets later. */
async function land(herd: TestHerd, name: string, bad?: number) {
  const { configure, riders, trainWhen, woken } = trainHelpers(herd);
  const tally = join(herd.server.home, `${name}.runs`);
  const check = `git log -1 --format=%s >> ${tally}; ! test -f later -a -f change${bad}`;
  const repoPath = await herd.addRepo(name, { "shepherd.toml": `check = "${check}"\n` });
  const sessions = await riders(
    repoPath,
    Array.from({ length: PRS }, (_, index) => ({ [`change${index}`]: "" })),
  );
  commitFiles(repoPath, { later: "" });
  writeFileSync(tally, "");
  await configure(repoPath, { autoMergeEnabled: true });
  await trainWhen(
    repoPath,
    ({ waiting }) =>
      waiting.length === 0 || (bad !== undefined && waiting.length === 1 && waiting[0]?.code === "train_failed"),
  );
  const runs = readFileSync(tally, "utf8").trim().split("\n");
  const baseRuns = runs.filter((subject) => subject.includes("test the base")).length;
  const turns = (await Promise.all(sessions.map(({ id }) => woken(id)))).flat().length;
  return { runs: runs.length - baseRuns, baseRuns, turns };
}

export default async function (): Promise<Figure[]> {
  await using herd = await startHerd();
  const clean = await land(herd, "clean");
  // The first of the batch takes the most halvings.
  const oneBad = await land(herd, "one-bad", 0);
  const [all, bad] = [`${PRS} independent ready PRs`, "The same with one bad PR"];
  return [
    { name: `${all}: further CI runs`, value: `${clean.runs}`, baseline: "≥ 9 when rebased one by one", target: "1" },
    { name: `${all}: agent turns`, value: `${clean.turns}`, baseline: "≥ 9 when rebased one by one", target: "0" },
    { name: `${bad}: CI runs in sequence`, value: `${oneBad.runs}, and ${oneBad.baseRuns} of the base`, target: "≤ 8" },
    { name: `${bad}: agents woken`, value: `${oneBad.turns}`, target: "1" },
  ];
}
