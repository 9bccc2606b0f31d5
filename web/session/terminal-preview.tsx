import type { ReactNode } from "react";
import type { Session } from "../../src/herd/wire";
import { useApi } from "../data/use-api";

/** Fills its tile in the grid. It only watches: it takes no input or focus, and never resizes the terminal. */
export function TerminalPreview({ session }: { session: Session }): ReactNode {
  const screen = useApi("GET /api/sessions/:id/screen", { params: { id: session.id }, query: { lines: 20 } });
  return <pre>{screen.data?.text}</pre>;
}
