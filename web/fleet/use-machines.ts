import type { Machines } from "../../src/fleet/wire";
import { useServerEvent } from "../data/live";
import { type Resource, useApi } from "../data/use-api";

export function useMachines(): Resource<Machines> {
  const resource = useApi("GET /api/machines", {});
  useServerEvent("machines:changed", resource.reload);
  return resource;
}
