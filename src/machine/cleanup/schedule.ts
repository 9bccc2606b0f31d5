import { every } from "../../base/clock";
import { inBackground } from "../../base/log";
import type { Herd } from "../../herd/herd";
import { branchPrune, reapMinAgeS, reapMinCpu, reapRunaway } from "../settings";
import { pruneBranches } from "./branches";
import { reapRunaways } from "./reaper";
import { sweepScratch } from "./scratch";

const REAP_MS = 60_000;
/** An install can use up a tmpfs's inodes in minutes. */
const SWEEP_MS = 10 * 60_000;
const PRUNE_MS = 3600_000;

function reap(herd: Herd): Promise<number[]> {
  const { settings } = herd.context;
  const [mode, minCpu, minAgeS] = [settings.get(reapRunaway), settings.get(reapMinCpu), settings.get(reapMinAgeS)];
  return reapRunaways(herd, { mode, minCpu, minAgeS });
}

async function prune(herd: Herd): Promise<string[]> {
  return herd.context.settings.get(branchPrune) ? pruneBranches(herd) : [];
}

/** All three at once, out of turn. */
export function cleanUp(herd: Herd): Promise<{ runaways: number[]; prunedBranches: string[] }> {
  return herd.serial.run("cleanup", async () => {
    const runaways = await reap(herd);
    await sweepScratch(herd);
    return { runaways, prunedBranches: await prune(herd) };
  });
}

export function scheduleCleanup(herd: Herd): (() => void)[] {
  const job = (ms: number, what: string, work: (of: Herd) => Promise<unknown>): (() => void) =>
    every(herd.context.clock, ms, () =>
      inBackground(
        what,
        herd.serial.run("cleanup", () => work(herd)),
      ),
    );
  return [
    job(REAP_MS, "Reaping runaways", reap),
    job(SWEEP_MS, "Sweeping temp files", sweepScratch),
    job(PRUNE_MS, "Pruning branches", prune),
  ];
}
