import type { PlanView } from "../../src/delivery/plans/wire";
import { useServerEvent } from "../data/live";
import { type Resource, useApi } from "../data/use-api";
import { useFollowed } from "../session/use-followed";

export function usePlan(id: string): Resource<PlanView> {
  const plan = useFollowed(useApi("GET /api/sessions/:id/plan", { params: { id } }), id, "session:plangate");
  const reload = (changed: { id: string }): unknown => changed.id === id && plan.reload();
  useServerEvent("session:amended", reload);
  useServerEvent("session:hold", reload);
  return plan;
}
