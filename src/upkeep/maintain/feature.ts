import type { Feature } from "../../base/feature";
import { everyDayAt } from "../../intake/schedules/daily";
import type { Parts } from "../parts";
import { maintainHour, maintainLoop } from "../settings";
import { Shelf } from "../shelf";
import { MaintainLoop } from "./loop";
import { maintainRoutes } from "./routes";

export type MaintainApi = ReturnType<typeof maintainRoutes>;

export async function createMaintain(parts: Parts): Promise<Feature<MaintainApi>> {
  const { context } = parts.herd;
  const { db, settings } = context;
  const loop = new MaintainLoop(parts, await Shelf.open(db, "reading"), await Shelf.open(db, "maintain-run"));
  const isOn = settings.get(maintainLoop);
  return {
    routes: maintainRoutes(loop, isOn),
    interrupt: () => loop.interrupt(),
    async start() {
      loop.poke();
      const chore = { name: "maintain", hour: () => settings.get(maintainHour), run: () => loop.sweep() };
      const stopChore = isOn ? everyDayAt(context, chore) : null;
      return async () => void (await Promise.all([stopChore?.(), loop.stop()]));
    },
  };
}
