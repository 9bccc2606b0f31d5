import type { Screen } from "../../terminal/types";
import type { LiveSession } from "./live";

const TAIL_LINES = 15;

/** Reads the terminal's screen into the session's facts. */
export async function readScreen(session: LiveSession): Promise<Screen | null> {
  const { terminal, agent, provider } = session;
  if (!terminal) return null;
  session.screenChanged = false;
  const screen = await terminal.screen();
  session.screen = {
    reading: agent && provider ? provider.readScreen(screen) : { kind: "unknown" },
    tail: screen.lines.filter((line) => line.trim() !== "").slice(-TAIL_LINES),
  };
  return screen;
}
