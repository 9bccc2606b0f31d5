// One pass over one session: look at its facts, do what they call for, and say when to look again.
// It runs after every change, and once after a restart.
import { log } from "../base/log";
import type { Screen } from "../terminal/types";
import type { Herd } from "./herd";
import { pressInterrupt } from "./outbox/actions";
import { carry } from "./outbox/courier";
import { haltOnError } from "./sessions/archive";
import { launchAgent, whileFrozen } from "./sessions/launch";
import type { LiveSession } from "./sessions/live";
import { haltOf, nextChange, terminalActivity } from "./sessions/projection";
import { designation } from "./sessions/record";
import { revive } from "./sessions/resume";
import { readScreen } from "./sessions/screen";
import { reconnect } from "./sessions/terminal";
import { trackTurn } from "./sessions/turns";
import { autoRevive } from "./settings";

/** After a pass that failed, as on a full disk, or a host that did not answer. */
const TRY_AGAIN_MS = 5000;
/** For each session while the server runs, so that a host that keeps dying is left for a person to look at. */
const MAX_AUTO_REVIVES = 3;
/** Long enough that the last Esc has been read: two in a row open the agent's rewind picker. */
const INTERRUPT_AGAIN_MS = 2500;

export async function reconcile(herd: Herd, session: LiveSession): Promise<void> {
  const moments: (number | null)[] = [];
  try {
    await keepRunning(herd, session);
    trackTurn(herd, session);
    moments.push(await enforceHalt(herd, session));
    const screen = needsScreen(herd, session) ? await readScreen(herd, session) : null;
    if (screen) moments.push(await acceptTrust(herd, session, screen));
    moments.push(await carry(herd, session, screen));
    if (session.host === "unknown") moments.push(herd.now() + TRY_AGAIN_MS);
  } catch (error) {
    log.warn(`Looking after ${designation(session.record)} failed`, error);
    moments.push(herd.now() + TRY_AGAIN_MS);
  }
  herd.publish(session);
  const due = [...moments, nextChange(session, herd.now())].filter((moment) => moment !== null);
  const wake = (): void => herd.changed(session);
  session.own(
    "wake",
    due.length > 0 && !herd.stopped ? herd.context.clock.after(Math.min(...due) - herd.now(), wake) : null,
  );
}

async function keepRunning(herd: Herd, session: LiveSession): Promise<void> {
  if (session.host === "unknown") {
    await reconnect(herd, session);
    if (session.absence === "gone" && !session.terminal) await noteStranded(herd, session);
  }
  const { record, terminal, host } = session;
  if (record.stage === "setup" && terminal?.state.exit?.code === 0 && !record.halt) {
    await whileFrozen(herd, session, () =>
      launchAgent(herd, session).catch((error) => haltOnError(herd, session, error)),
    );
  } else if (host === "gone" && wantsAutoRevive(herd, session)) {
    session.autoRevives++;
    // One at a time: after a reboot, a hundred agents starting together would choke the machine.
    await herd.serial.run("auto-revive", async () => {
      if (herd.stopped) return;
      const revived = await revive(herd, session).then(
        () => 1,
        (error) => haltOnError(herd, session, error).then(() => 0),
      );
      herd.context.events.publish("app:auto-revived", { revived, failed: 1 - revived });
    });
  }
}

function wantsAutoRevive(herd: Herd, { record, autoRevives, worktreeMissing }: LiveSession): boolean {
  return herd.context.settings.get(autoRevive) && autoRevives < MAX_AUTO_REVIVES && !record.halt && !worktreeMissing;
}

async function noteStranded(herd: Herd, session: LiveSession): Promise<void> {
  herd.publish(session);
  const count = herd.views().filter((view) => view.session.liveness === "stranded").length;
  herd.context.events.publish("app:sessions-stranded", { count });
  await herd.tell(session.id, "stranded", "The terminal host is gone.");
}

/**
 * Keeps an agent stopped under the operator's halt: an interrupted claude goes straight on with a steer that it had
 * queued. A turn that a person starts at the terminal ends the halt.
 */
async function enforceHalt(herd: Herd, session: LiveSession): Promise<number | null> {
  const { agent } = session;
  const halt = haltOf(session);
  if (!agent || halt?.reason !== "operator" || terminalActivity(session, herd.now()) !== "working") return null;
  if (agent.state.inputs !== (halt.inputs ?? 0) && (agent.state.status?.at ?? Infinity) > halt.at) {
    await herd.update(session, { halt: null });
    return null;
  }
  if (herd.now() >= session.interruptAgainAt) {
    await pressInterrupt(herd, session);
    session.interruptAgainAt = herd.now() + INTERRUPT_AGAIN_MS;
  }
  return session.interruptAgainAt;
}

/** While an agent works and nothing waits for it, its screen is of no interest. */
function needsScreen(herd: Herd, session: LiveSession): boolean {
  if (session.record.terminal) return false;
  if (session.agent && session.pending.length > 0) return true;
  return session.screenChanged && terminalActivity(session, herd.now()) !== "working";
}

/** Starting a task in a repository was the user's decision to trust it. No other dialog is ever answered for them. */
async function acceptTrust(herd: Herd, session: LiveSession, screen: Screen): Promise<number | null> {
  const reading = session.screen?.reading;
  const { terminalId } = session.record;
  if (reading?.kind !== "menu" || !reading.trust || session.trustedTerminal === terminalId) return null;
  session.screenChanged = true;
  if (herd.now() < session.menuReadyAt) return session.menuReadyAt;
  if (!(await session.agent?.type(reading.trust.send, { guard: screen.guard }))) return null;
  session.trustedTerminal = terminalId;
  session.screen = null;
  await herd.tell(session.id, "trusted", "Answered the agent's folder-trust dialog.");
  return null;
}
