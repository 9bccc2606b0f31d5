// What the key of a confined session learns of the rest of the herd: names and states, and nothing that was typed,
// run or shown there. Routes that name a session by `:id` are closed to it by the router.
import type { Frame } from "../../base/events";
import type { Caller, Routes } from "../../base/routes";
import type { Herd } from "../herd";
import type { Hold, Session } from "../wire";

/** Whether a session, by id or designation, is the caller or one that it started. */
type IsKin = (reference: string) => boolean;

const WITHHELD = {
  prompt: "",
  activity: null,
  haltMessage: null,
  autopilotQuestion: null,
  manualSteps: [],
} satisfies Partial<Session>;

/** Any other event about a stranger, or about no session, is dropped, so that a new one is private by default. */
const STATE_EVENTS = /^session:(status|renamed|halt|claude-alive|archived|question|git)$|^usage:limits$/;

/** Null for a caller who sees everything. */
function kinOf(herd: Herd, caller: Caller): IsKin | null {
  if (caller.kind !== "session" || herd.live.get(caller.sessionId)?.record.sandboxProfile === "trusted") return null;
  return (reference) => {
    const id = herd.findLive(reference)?.id ?? reference;
    return id === caller.sessionId || herd.descendsFrom(id, caller.sessionId);
  };
}

function outline<Fields extends Partial<Session>>(fields: Fields): Fields {
  return { ...fields, ...Object.fromEntries(Object.entries(WITHHELD).filter(([key]) => key in fields)) };
}

const sessions = (all: Session[], isKin: IsKin): Session[] => all.map((it) => (isKin(it.id) ? it : outline(it)));
const ofKin = (byId: object, isKin: IsKin): object =>
  Object.fromEntries(Object.entries(byId).filter(([id]) => isKin(id)));

const ANSWERS: Record<string, (answer: never, isKin: IsKin) => unknown> = {
  "GET /api/sessions": sessions,
  "GET /api/sessions/archived": sessions,
  "GET /api/blocks": ofKin,
  "GET /api/questions": ofKin,
  "GET /api/holds": (holds: Record<string, Hold>, isKin) =>
    Object.fromEntries(Object.entries(holds).map(([id, hold]) => [id, isKin(id) ? hold : { code: hold.code }])),
  "GET /api/conflicts": (all: { a: string; b: string }[], isKin) => all.filter(({ a, b }) => isKin(a) || isKin(b)),
};

/** Takes the finished table, since a higher feature may have added other machines' sessions to a list. */
export function narrowRoutes(herd: Herd, routes: Routes): Routes {
  const narrowed = { ...routes };
  for (const [key, narrow] of Object.entries(ANSWERS)) {
    const route = routes[key];
    if (!route) throw new Error(`There is no route ${key} to narrow.`);
    narrowed[key] = {
      ...route,
      async handle(call) {
        const [answer, isKin] = [await route.handle(call), kinOf(herd, call.caller)];
        return isKin ? narrow(answer as never, isKin) : answer;
      },
    };
  }
  return narrowed;
}

/** The frame itself, less of it, or nothing. */
export function narrowFrame(herd: Herd, caller: Caller, frame: Frame): Frame | null {
  const isKin = kinOf(herd, caller);
  if (!isKin) return frame;
  const { id, sessionId } = frame.data as { id?: unknown; sessionId?: unknown };
  const subject = sessionId ?? id;
  if ((typeof subject === "string" && isKin(subject)) || STATE_EVENTS.test(frame.event)) return frame;
  switch (frame.event) {
    case "session:new":
      return { ...frame, data: outline(frame.data) };
    case "session:changed":
      return { ...frame, data: { id: frame.data.id, changes: outline(frame.data.changes) } };
    case "session:hold":
      return { ...frame, data: { id: frame.data.id, hold: frame.data.hold && { code: frame.data.hold.code } } };
    default:
      return null;
  }
}
