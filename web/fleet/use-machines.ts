import type { Machines } from "../../src/fleet/wire";
import { useServerEvent } from "../data/live";
import { type Resource, useApi } from "../data/use-api";

export function useMachines(isWanted = true): Resource<Machines> {
  const resource = useApi("GET /api/machines", isWanted ? {} : null);
  useServerEvent("machines:changed", resource.reload);
  return resource;
}
