import { catalogRoutes } from "./catalog-routes";
import type { Herd } from "./herd";
import { historyRoutes } from "./history/routes";
import { ingressRoutes } from "./ingress/routes";
import { outboxRoutes } from "./outbox/routes";
import { sessionRoutes } from "./sessions/routes";
import { terminalRoutes } from "./terminal-routes";
import { worktreeRoutes } from "./worktree-routes";

export function herdRoutes(herd: Herd) {
  return {
    ...sessionRoutes(herd),
    ...outboxRoutes(herd),
    ...historyRoutes(herd),
    ...worktreeRoutes(herd),
    ...terminalRoutes(herd),
    ...catalogRoutes(herd),
    ...ingressRoutes(herd),
  };
}

export type HerdApi = ReturnType<typeof herdRoutes>;
