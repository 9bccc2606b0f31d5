// Which rules an agent is given, and which have stopped helping. Pure.
import picomatch from "picomatch";
import { DAY_MS } from "../parts";
import type { Learning } from "../wire";

export const BUDGET_CHARACTERS = 4000;
const HALF_LIFE_MS = 30 * DAY_MS;
const HEADING = "House rules of this repository, approved by the operator:";
const RETIRE = { leastUses: 8, usesForBaseRate: 20, perSweep: 3 };
/** For 95% confidence. */
const Z = 1.96;

/** A promoted rule is given until the repository's own file has it. */
export function isInForce({ status, promotion }: Learning): boolean {
  return status === "active" || (status === "promoted" && !promotion?.merged);
}

export function ruleLine({ rule, scopeGlobs }: Learning): string {
  return `- ${rule.replace(/\s+/g, " ")}${scopeGlobs.length > 0 ? ` (in ${scopeGlobs.join(", ")})` : ""}`;
}

export function houseRules(all: Learning[], task: string, now: number): { text: string | null; ids: string[] } {
  const paths = [...new Set(task.match(/[\w@./-]{1,300}/g))]
    .map((word) => word.replace(/^\.\/|\.+$/g, ""))
    .filter((word) => /[./]/.test(word));
  const isScoped = ({ scopeGlobs }: Learning): number => Number(scopeGlobs.length > 0);
  const applies = (it: Learning): boolean => {
    const matches = picomatch(it.scopeGlobs, { dot: true });
    return !isScoped(it) || paths.some((path) => matches(path));
  };
  const score = (it: Learning): number =>
    0.5 ** ((now - it.lastEvidenceAt) / HALF_LIFE_MS) + (it.helpfulCount + 1) / (it.injectedCount + 2);
  const ranked = all
    .filter((it) => isInForce(it) && applies(it))
    .sort((a, b) => isScoped(a) - isScoped(b) || score(b) - score(a));
  let text = HEADING;
  const ids: string[] = [];
  for (const learning of ranked) {
    const longer = `${text}\n${ruleLine(learning)}`;
    if (longer.length > BUDGET_CHARACTERS) continue;
    text = longer;
    ids.push(learning.id);
  }
  return { text: ids.length > 0 ? text : null, ids };
}

function wilsonLowerBound({ helpfulCount, injectedCount: n }: Learning): number {
  const share = helpfulCount / n;
  const margin = Z * Math.sqrt((share * (1 - share)) / n + Z ** 2 / (4 * n ** 2));
  return (share + Z ** 2 / (2 * n) - margin) / (1 + Z ** 2 / n);
}

/** Of one repository's rules. */
export function dueToRetire(all: Learning[]): Learning[] {
  const uses = all.reduce((sum, it) => sum + it.injectedCount, 0);
  const baseRate = uses < RETIRE.usesForBaseRate ? 0.5 : all.reduce((sum, it) => sum + it.helpfulCount, 0) / uses;
  return all
    .filter((it) => it.status === "active" && it.ineffectiveCount > 0 && it.injectedCount >= RETIRE.leastUses)
    .filter((it) => wilsonLowerBound(it) < baseRate)
    .slice(0, RETIRE.perSweep);
}
