// The next step of one line. Pure: the conductor carries it out, and asks again.
import { landingStep } from "./landing";
import {
  type Car,
  carOf,
  isSettling,
  type Hunt,
  type Line,
  type LineFacts,
  note,
  type Step,
  wait,
  whatChanged,
} from "./line";
import { FORGE_LAG_MS, isAside, refused } from "./sidings";
import { RUN_LIMIT_MS, trialStep } from "./trial";

/** Pull requests that are being read are worth this wait, since each that misses the batch costs a CI run. */
const GATHER_MS = 20_000;
/** A red batch of this size takes five halvings. */
const MAX_BATCH = 32;

export function decide(facts: LineFacts, now: number): Step {
  const { line } = facts;
  const [id, siding] = Object.entries(line.sidings).find(([, { steer }]) => steer) ?? [];
  if (id && siding) return { act: "steer", id, siding };
  if (line.alert && !line.alert.sent) return { act: "alert" };
  const step = lineStep(facts, now);
  if (step.act !== "wait") return step;
  const times = [step.until, ...Object.values(line.sidings).map(({ until }) => until)];
  const until = Math.min(...times.map((time) => (time != null && time > now ? time : Infinity)));
  return wait(step.reason, until === Infinity ? undefined : until);
}

/** Reading the base costs a fetch, which a line with nothing to do must not make. */
export function needsBase(line: Line, cars: Car[], now: number): boolean {
  return Boolean(line.trial || line.landing || line.baseInDoubt) || cars.some((car) => isReady(line, car, now));
}

function isReady(line: Line, car: Car, now: number): boolean {
  return car.blockers.length === 0 && !car.queued && !isAside(line, car, now);
}

function lineStep(facts: LineFacts, now: number): Step {
  const { line, cars, tip, base } = facts;
  const { hunt, broken, notBefore } = line;
  if (line.landing) return landingStep(facts, line.landing, now);
  if (tip && broken && broken.tree !== tip.tree) return note({ broken: null, alert: null });
  if (hunt && isOver(facts, hunt, now)) return note({ hunt: null });
  if (tip && hunt?.proof && hunt.proof.baseTree !== tip.tree) return note({ hunt: { ...hunt, proof: null } });
  if (line.trial) return trialStep(facts, line.trial, now);
  if (notBefore && now < notBefore.at) return wait(notBefore.reason, notBefore.at);
  if (tip && (line.baseInDoubt || hunt?.proof || (broken && now >= broken.until))) {
    return { act: "assemble", purpose: "base", cars: [] };
  }

  const ready = cars.filter((car) => isReady(line, car, now) && !broken?.tried.includes(car.head));
  const [first] = ready;
  if (!first) {
    if (line.gatheringSince !== null) return note({ gatheringSince: null });
    return broken ? wait(`${base} fails its checks by itself.`, broken.until) : wait("No pull request is ready.");
  }
  if (first.way === "queue") return { act: "enqueue", car: first };
  const alone = turnStep(facts, ready, now);
  if (alone) return alone;

  if (cars.some(isSettling)) {
    if (line.gatheringSince === null) return note({ gatheringSince: now });
    const until = line.gatheringSince + GATHER_MS;
    if (now < until) return wait("Waiting for the forge to tell which pull requests can merge.", until);
  }
  if (!hunt) return { act: "assemble", purpose: "batch", cars: ready.slice(0, MAX_BATCH) };
  const suspects = ready.filter((car) => hunt.suspects.some(({ id }) => id === car.id));
  if (suspects.length === 0) return note({ hunt: null });
  const half = suspects.slice(0, Math.ceil(suspects.length / 2));
  return { act: "assemble", purpose: suspects.length === 1 ? "confirm" : "half", cars: half };
}

function isOver(facts: LineFacts, { suspects }: Hunt, now: number): boolean {
  const isResting = suspects.some((it) => [carOf(facts, it)].some((car) => car && isAside(facts.line, car, now)));
  return isResting || whatChanged(facts, suspects) !== null;
}

/** One by one, only one branch is updated at a time: its merge would put every other behind again. */
function turnStep(facts: LineFacts, ready: Car[], now: number): Step | null {
  const { line, cars } = facts;
  const { turn } = line;
  if (!turn) {
    const next = ready.find((car) => car.way === "one-by-one" || line.solo.includes(car.id));
    return next ? { act: "assemble", purpose: "batch", cars: [next] } : null;
  }
  const car = cars.find(({ id }) => id === turn.id);
  if (car?.head === turn.head) {
    const until = turn.since + FORGE_LAG_MS;
    if (now < until) return wait(`Bringing #${turn.number} up to date.`, until);
    return note({ turn: null, sidings: refused(line, turn, "The forge did not update its branch.", now) });
  }
  if (car && ready.includes(car)) return { act: "assemble", purpose: "batch", cars: [car] };
  const passing = ["unknown", "not_mergeable", "checks_pending", "critic_pending", "protection_blocked", "agent_busy"];
  const isOnItsWay =
    car?.blockers.some(({ code }) => code !== "protection_blocked") &&
    car.blockers.every(({ code }) => passing.includes(code));
  const until = turn.since + RUN_LIMIT_MS;
  return isOnItsWay && now < until
    ? wait(`#${turn.number} goes next. ${car?.blockers[0]?.reason}`, until)
    : note({ turn: null });
}
