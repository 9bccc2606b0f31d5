import type { Session } from "../../src/herd/wire";

/** What every tab and panel of the session view is given. */
export interface SessionProps {
  session: Session;
}

export const isArchived = (session: Session): boolean => session.archivedAt !== null;

export function agentLabel({ agentProvider, model, effort }: Session): string {
  return [agentProvider, model, effort].filter(Boolean).join(" · ");
}

export const isWorking = ({ phase }: Session): boolean => phase === "working" || phase === "planning";
