import { MENU_SETTLE_MS, type ScreenReading } from "../../agents/provider";
import type { Screen } from "../../terminal/types";
import type { Herd } from "../herd";
import type { LiveSession } from "./live";

const TAIL_LINES = 15;

const menuTitle = (reading?: ScreenReading): string | null => (reading?.kind === "menu" ? reading.title : null);

/** Reads the terminal's screen into the session's facts. */
export async function readScreen(herd: Herd, session: LiveSession): Promise<Screen | null> {
  const { terminal, agent, provider } = session;
  if (!terminal) return null;
  session.screenChanged = false;
  const screen = await terminal.screen();
  const reading: ScreenReading = agent && provider ? provider.readScreen(screen) : { kind: "unknown" };
  if (menuTitle(reading) !== menuTitle(session.screen?.reading)) session.menuReadyAt = herd.now() + MENU_SETTLE_MS;
  const tail = screen.lines.filter((line) => line.trim() !== "").slice(-TAIL_LINES);
  if (!Bun.deepEquals(tail, session.screen?.tail)) session.screenMovedAt = herd.now();
  session.screen = { reading, tail };
  return screen;
}
