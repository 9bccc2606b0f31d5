import type { ReactNode } from "react";
import type { SessionProps } from "../props";
import { TerminalPane } from "./terminal-pane";

export function TerminalTab({ session }: SessionProps): ReactNode {
  return <TerminalPane key={session.terminalId} id={session.id} isAgent={!session.terminal} />;
}
