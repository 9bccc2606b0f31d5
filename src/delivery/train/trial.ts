// What a CI run of the train means, and what follows from it.
import {
  type Assembly,
  type Car,
  type Landing,
  type Line,
  type LineFacts,
  type Member,
  type Note,
  note,
  numbers,
  type Purpose,
  type Step,
  type Trial,
  ticketOf,
  wait,
  whatChanged,
} from "./line";
import { blamed, conflicted } from "./sidings";

/** A forge starts its checks within seconds. After this long, none is coming. */
const SILENCE_MS = 30 * 60_000;
/** GitHub ends a job after six hours. */
export const RUN_LIMIT_MS = 6 * 3600_000;
/** Doubles while the base stays red. An outage of CI looks like a broken base, and ends by itself. */
const RETEST_MS = 10 * 60_000;
/** Whoever closed the train's pull request gets time to stop the train. */
const CLOSED_REST_MS = 5 * 60_000;

export function landingOf(name: string, baseTree: string, members: Member[], now: number): Landing {
  return { name, baseTree, members, landed: 0, asked: false, refusals: 0, notBefore: 0, since: now };
}

/** What follows from merging `cars` in memory. */
export function assembled(facts: LineFacts, purpose: Purpose, cars: Car[], assembly: Assembly, now: number): Step {
  const { line, tip } = facts;
  const { branch, commit, members, conflicts, level } = assembly;
  const [first] = cars;
  const baseTree = tip?.tree ?? "";
  if (conflicts.length > 0) {
    const aside = (next: Line, it: Assembly["conflicts"][number]): Line => ({
      ...next,
      ...conflicted({ ...facts, line: next }, it, it.files, now),
    });
    return note(conflicts.reduce(aside, line));
  }
  const expected = first?.passed.filter((name) => cars.every((car) => car.passed.includes(name))) ?? line.expected;
  // The checks of a head that holds the base's tip have tested the very tree that lands.
  const isTested = purpose === "batch" && members.length === 1 && level;
  if (isTested || (members.length > 0 && members.at(-1)?.tree === line.greenTree)) {
    const isBehind = first?.way === "one-by-one" && !level;
    if (!isBehind) return note({ landing: landingOf(branch, baseTree, members, now), expected, gatheringSince: null });
  }
  if (first && (first.way === "one-by-one" || line.solo.includes(first.id))) return { act: "update", car: first };
  const trial = { purpose, branch, commit, baseTree, members, pr: null, since: now };
  return note({ trial, expected, gatheringSince: null });
}

export function trialStep(facts: LineFacts, trial: Trial, now: number): Step {
  const { line, base, tip, reading } = facts;
  const end = ({ change, ...rest }: Note): Note => ({
    ...rest,
    change: { ...change, trial: null, litter: [...line.litter, trial.branch] },
  });
  const change = tip?.tree === trial.baseTree ? whatChanged(facts, trial.members) : `${base} has moved.`;
  if (change) return end(note({}, trial.members, `The train starts over. ${change}`));
  if (!trial.pr || !reading) return { act: "open", trial };
  if (reading.state === "gone") return end(note({ notBefore: { at: now + CLOSED_REST_MS, reason: reading.reason } }));
  if (reading.state === "green")
    return end(trial.purpose === "base" ? baseHolds(facts, now) : passed(facts, trial, now));
  if (reading.state === "red") {
    return end(trial.purpose === "base" ? baseFails(facts, trial, now) : failed(facts, trial, reading.evidence));
  }
  const until = trial.since + (reading.state === "silent" ? SILENCE_MS : RUN_LIMIT_MS);
  const what = trial.purpose === "base" ? `${base} alone` : `${numbers(trial.members)} on ${base}`;
  if (now < until) return wait(`Testing ${what}, in #${trial.pr.number}. ${reading.reason}`, until);
  // Whatever lands next is tested together with the base, so a base that cannot be tested stops nothing.
  if (trial.purpose === "base") return end(baseHolds(facts, now));
  const solo = [...line.solo, ...trial.members.map(({ id }) => id)];
  return end(note({ solo, hunt: null }, trial.members, `The train goes one by one. ${reading.reason}`));
}

function passed({ line }: LineFacts, { branch, baseTree, members }: Trial, now: number): Note {
  const suspects = line.hunt?.suspects.filter(({ id }) => !members.some((member) => member.id === id)) ?? [];
  const hunt = line.hunt && suspects.length > 0 ? { ...line.hunt, suspects } : null;
  const change = { hunt, landing: landingOf(branch, baseTree, members, now), greenTree: members.at(-1)?.tree ?? null };
  return note(change, members, `The train passed its checks with ${numbers(members)}.`);
}

function failed({ line }: LineFacts, { baseTree, members }: Trial, evidence: string): Note {
  const { broken, hunt } = line;
  if (broken) return note({ broken: { ...broken, tried: [...broken.tried, ...members.map(({ head }) => head)] } });
  const redTree = members.at(-1)?.tree ?? "";
  const proof = members.length === 1 && hunt?.redTree === redTree ? { baseTree, evidence } : null;
  const change = { hunt: { suspects: members.map(ticketOf), redTree, proof } };
  return note(change, members, `The train failed its checks with ${numbers(members)}.`);
}

function baseHolds(facts: LineFacts, now: number): Note {
  const { hunt } = facts.line;
  const [culprit] = hunt?.suspects ?? [];
  const verdict = hunt?.proof && culprit ? blamed(facts, culprit, hunt.proof.evidence, now) : note({});
  const alert = facts.line.broken ? null : facts.line.alert;
  return { ...verdict, change: { ...verdict.change, baseInDoubt: false, broken: null, alert } };
}

function baseFails({ line, base }: LineFacts, trial: Trial, now: number): Note {
  const count = (line.broken?.count ?? 0) + 1;
  const tried = line.broken?.tried ?? line.hunt?.suspects.map(({ head }) => head) ?? [];
  const text = `${base} fails its checks by itself (#${trial.pr?.number}). Only what mends it can land.`;
  return note({
    broken: { tree: trial.baseTree, tried, count, until: now + RETEST_MS * 2 ** (count - 1) },
    hunt: null,
    baseInDoubt: false,
    alert: line.broken ? line.alert : { text, sessionId: null, at: now, sent: false },
  });
}
