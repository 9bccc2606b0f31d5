import { z } from "zod";
import { route } from "../../base/routes";
import { slugOf } from "../../forge/issues/references";
import { repoAt } from "../../herd/sessions/create";
import { readEpic } from "../epics/read";
import type { Parts } from "../issues/parts";
import { InRepo } from "../issues/wire";
import { readQueue } from "./act";
import type { Drain } from "./driver";
import { runningEpic } from "./facts";
import { candidates } from "./standing";
import { DrainStatus, Queued } from "./wire";

export function drainRoutes({ herd }: Parts, drain: Drain) {
  return {
    "GET /api/drain": route({
      summary: "For each repository that is drained or runs an epic: what it waits for",
      scope: "full",
      response: z.array(DrainStatus),
      handle: () =>
        [...drain.desks.values()].map((desk) => drain.status(desk)).filter((it) => it.enabled || it.inFlight > 0),
    }),
    "GET /api/drain/queue": route({
      summary: "The issues that the drain would start, in order, as the forge has them now",
      scope: "full",
      query: InRepo,
      response: z.array(Queued),
      async handle({ query }) {
        const desk = drain.desk(await repoAt(herd, query.repo));
        const running = runningEpic(desk.record);
        const forge = await drain.ports.forge(desk.repoPath);
        const value = running && (await readEpic(forge.issues, slugOf(forge.repo), running.parent));
        if (value) desk.epic = { value, at: -Infinity };
        else await readQueue(desk);
        const found = candidates(desk.facts(), herd.now()) ?? [];
        drain.poke(desk.repoPath);
        return found.flatMap(({ skip, ...issue }) => (skip ? [] : issue));
      },
    }),
  };
}
