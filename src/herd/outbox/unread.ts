// Messages that an agent acknowledged, and that are not in its conversation all the same.
import { pause } from "../../base/clock";
import type { Herd } from "../herd";
import { followTranscript } from "../sessions/conversation";
import type { LiveSession } from "../sessions/live";
import { haltOf } from "../sessions/projection";
import { readScreen } from "../sessions/screen";
import { addSteer, changeSteer, listSteers } from "./steers";

/** An agent's own queue ends with its process. Call this once that has ended, before the conversation is left. */
export async function requeueUnread(herd: Herd, session: LiveSession): Promise<void> {
  await followTranscript(herd, session);
  const { provider, transcript } = session;
  if (!provider || !transcript?.unread) return;
  const { unread } = transcript;
  const [oldest] = session.pending;
  if (oldest?.attempt && provider.isSteer(unread, oldest.text)) {
    await changeSteer(herd, oldest, { attempt: null });
    return;
  }
  const steers = await listSteers(herd, session.id);
  const steer = steers.findLast(({ state, text }) => state === "delivered" && provider.isSteer(unread, text));
  if (!steer) return;
  await addSteer(herd, session, {
    text: steer.text,
    source: steer.source,
    dedupeKey: `unread ${steer.id}`,
    first: true,
  });
}

/**
 * A claude that is stopped before its first word takes the prompt out of the conversation and puts it back into the
 * composer, which the next steer empties. So it cannot go on unless it is told again.
 */
export function requeueReturned(herd: Herd, session: LiveSession): Promise<void> {
  return herd.exclusive(session, async () => {
    if (haltOf(session)?.reason !== "operator" || session.record.emptyAtInput !== session.agent?.state.inputs) return;
    await pause(herd.context.clock, session.quietUntil - herd.now());
    await readScreen(herd, session);
    const reading = session.screen?.reading;
    if (reading?.kind !== "composer" || reading.draft === "" || session.pending[0]?.attempt) return;
    const delivered = (await listSteers(herd, session.id)).findLast(({ state }) => state === "delivered");
    const text = session.lastPrompt ?? delivered?.text;
    if (!text) return;
    // Another sender's words must not come back as the operator's.
    const source = delivered && session.provider?.isSteer(text, delivered.text) ? delivered.source : "operator";
    await addSteer(herd, session, { text, source, first: true });
  });
}
