// Has a session that the usage limit halted carry on when its window resets.
import type { Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import type { Herd } from "../../herd/herd";
import { addSteer } from "../../herd/outbox/steers";
import type { LiveSession } from "../../herd/sessions/live";
import { haltOf } from "../../herd/sessions/projection";
import { readScreen } from "../../herd/sessions/screen";
import { alarm } from "../schedules/alarm";
import type { Windows } from "./windows";

const TEXT = "The usage limit has reset. Check where the work stands, then carry on with the task.";
/** After the reset. The second is for a first that met the same limit, as it does when this machine's clock is fast. */
const DELAYS_MS = [2000, 5 * 60_000];
const LOOK_AGAIN_MS = 30_000;

export function continueAtReset(herd: Herd, windows: Windows): Stop {
  const { clock, db, events } = herd.context;

  async function look(session: LiveSession): Promise<void> {
    session.own("usage-reset", null);
    const halt = haltOf(session);
    if (halt?.reason !== "usage_limit") return;
    const resetAt = halt.resetAt ?? (await windows.spentUntil(session.record.agentProvider, halt.at));
    if (resetAt === null) return;
    const lookAgain = (at: number): void =>
      session.own(
        "usage-reset",
        alarm(clock, at, () => poke(session.id)),
      );
    const sent = db.selectFrom("steers").select("createdAt").where("sessionId", "=", session.id);
    for (const delay of DELAYS_MS) {
      const dedupeKey = `usage-reset ${resetAt + delay}`;
      const earlier = await sent.where("dedupeKey", "=", dedupeKey).executeTakeFirst();
      if (earlier && earlier.createdAt < halt.at) continue;
      if (earlier) return;
      if (herd.now() < resetAt + delay) return lookAgain(resetAt + delay);
      await readScreen(herd, session);
      const reading = session.screen?.reading;
      if (haltOf(session)?.at !== halt.at) return;
      // The agent's own plan comes first, so that it does not carry on twice.
      if (reading?.kind !== "composer" || reading.continues) return lookAgain(herd.now() + LOOK_AGAIN_MS);
      await addSteer(herd, session, { text: TEXT, source: "usage", dedupeKey });
      return herd.tell(session.id, "usage", "The usage limit has reset, so the agent was told to carry on.");
    }
  }

  function poke(id: string): void {
    const session = herd.findLive(id);
    if (!session || herd.stopped) return;
    inBackground(
      "Continuing after the usage limit",
      herd.serial.run(`usage-reset ${id}`, () => look(session)),
    );
  }

  const pokeHalted = (): void => {
    for (const { session } of herd.views()) if (session.haltReason === "usage_limit") poke(session.id);
  };
  pokeHalted();
  const releases = [events.on("session:halt", ({ id }) => poke(id)), events.on("usage:limits", pokeHalted)];
  return () => releases.forEach((release) => release());
}
