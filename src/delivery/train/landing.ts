// Merging the members of a green batch, one after the other, each onto exactly the tree that was tested.
import {
  carOf,
  isSettling,
  type Landing,
  type LineFacts,
  type Member,
  type Note,
  note,
  type Step,
  wait,
  whatChanged,
} from "./line";
import { FORGE_LAG_MS, refused } from "./sidings";

const MAX_REFUSALS = 3;
/** A forge that has just merged may refuse the next merge while it looks at the new base. */
const RETRY_MS = 2000;
/** A merge can reach the forge's API a moment before it reaches git. */
const FETCH_AGAIN_MS = 1000;

export function landingStep(facts: LineFacts, landing: Landing, now: number): Step {
  const { base, tip, merged } = facts;
  const [member, ...rest] = landing.members;
  if (!member) return { ...note({ landing: null, alert: null, turn: null }), landed: true };
  const patience = landing.since + FORGE_LAG_MS;
  if (landing.asked && merged) {
    const next = { ...landing, members: rest, landed: landing.landed + 1, asked: false, refusals: 0, since: now };
    if (tip?.tree === member.tree) return note({ landing: { ...next, baseTree: member.tree } });
    const isLate = tip?.tree === landing.baseTree && now < patience;
    if (isLate) return wait(`Waiting for ${base} to show #${member.number}.`, now + FETCH_AGAIN_MS);
    return stop(facts, next, `After #${member.number} was merged, ${base} was not the tree that was tested.`, now);
  }
  const change = tip?.tree === landing.baseTree ? whatChanged(facts, landing.members) : `${base} has moved.`;
  if (change) return stop(facts, landing, change, now);
  // Nothing is merged until all can be. Each merge then unsettles the rest, and only the next one matters.
  const awaited = (landing.landed === 0 ? landing.members : [member]).map((it) => carOf(facts, it));
  const settling = awaited.find((car) => car && isSettling(car));
  if (settling) {
    const reason = `#${settling.number}: ${settling.blockers[0]?.reason}`;
    return now < patience ? wait(reason, patience) : stop(facts, landing, reason, now);
  }
  if (now < landing.notBefore) return wait(`#${member.number} is about to be tried again.`, landing.notBefore);
  return { act: "merge", landing, member };
}

export function mergeRefused(facts: LineFacts, landing: Landing, member: Member, reason: string, now: number): Note {
  const refusals = landing.refusals + 1;
  // `asked` stays: a merge that is refused as already done must still have its tree checked.
  if (refusals < MAX_REFUSALS) return note({ landing: { ...landing, refusals, notBefore: now + RETRY_MS } });
  const text = `#${member.number} was not merged: ${reason}`;
  const { change, tell } = stop(facts, landing, text, now);
  const alert = { text: change.alert?.text ?? text, sessionId: member.id, at: now, sent: false };
  return { act: "note", tell, change: { ...change, alert, sidings: refused(facts.line, member, reason, now) } };
}

function stop({ base }: LineFacts, { landed, members }: Landing, reason: string, now: number): Note {
  if (landed === 0) return note({ landing: null }, members, `The train did not land. ${reason}`);
  const text = `The train stopped, and tests ${base}. ${reason}`;
  const alert = { text, sessionId: null, at: now, sent: false };
  return note({ landing: null, hunt: null, baseInDoubt: true, alert }, members, text);
}
