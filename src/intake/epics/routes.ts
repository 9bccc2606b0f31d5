import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import { mergeByNumber } from "../../delivery/pulls/merge";
import { MergeOptions } from "../../delivery/pulls/wire";
import { slugOf } from "../../forge/issues/references";
import { chooseAgent } from "../../herd/sessions/choice";
import { repoAt } from "../../herd/sessions/create";
import type { Desk } from "../drain/desk";
import type { Drain } from "../drain/driver";
import { MAX_LISTED, type Parts } from "../issues/parts";
import { InRepo } from "../issues/wire";
import { childrenOf } from "./children";
import { completedOf } from "./decide";
import { type EpicReading, epicsIn, readEpic } from "./read";
import { changeRun, runOf } from "./run";
import { CompletedEpic, Epic, EpicList, RunChange } from "./wire";

const OfEpic = InRepo.extend({
  parent: z.coerce
    .number()
    .int()
    .positive()
    .max(2 ** 31 - 1),
});

function epicOf(desk: Desk, reading: EpicReading): Epic {
  const { repoPath, record } = desk;
  const { parent, source, warnings } = reading;
  const [facts, now] = [desk.facts(), desk.ports.clock.now()];
  const children = childrenOf(reading, facts, now);
  const isUnordered = children.every(({ blockedBy }) => blockedBy.length === 0);
  return {
    repoPath,
    parentIssueNumber: parent.number,
    parentTitle: parent.title,
    parentUrl: parent.url,
    source,
    warnings,
    noDependencyEdges: isUnordered && children.filter(({ state }) => state === "ready").length > 1,
    branch: record.epics[parent.number]?.branch ?? null,
    run: runOf(record, repoPath, parent.number),
    children,
    landing: completedOf(repoPath, facts, record.epics[parent.number], now),
  };
}

export function epicRoutes({ herd, pulls }: Parts, drain: Drain) {
  async function open({ repo, parent }: z.infer<typeof OfEpic>): Promise<{ desk: Desk; reading: EpicReading }> {
    const repoPath = await repoAt(herd, repo);
    const forge = await drain.ports.forge(repoPath);
    return { desk: drain.desk(repoPath), reading: await readEpic(forge.issues, slugOf(forge.repo), parent) };
  }
  return {
    "GET /api/epics": route({
      summary: "A repository's open epics, and the issues that belong to one",
      scope: "full",
      query: InRepo,
      response: EpicList,
      async handle({ query }) {
        const desk = drain.desk(await repoAt(herd, query.repo));
        const { issues, repo } = await drain.ports.forge(desk.repoPath);
        const readings = await epicsIn(issues, slugOf(repo), await issues.list({ limit: MAX_LISTED }));
        const epics = readings.map((reading) => epicOf(desk, reading));
        return {
          epics: epics.map(({ parentIssueNumber, parentTitle, children, run, source }) => {
            const merged = children.filter(({ state }) => state === "merged").length;
            return { parentIssueNumber, parentTitle, total: children.length, merged, status: run.status, source };
          }),
          subIssues: [...new Set(epics.flatMap(({ children }) => children.map(({ number }) => number)))],
        };
      },
    }),
    "GET /api/epic": route({
      summary: "An epic's graph, with the state of each child",
      scope: "full",
      query: OfEpic,
      response: Epic,
      async handle({ query }) {
        const { desk, reading } = await open(query);
        return epicOf(desk, reading);
      },
    }),
    "PUT /api/epic": route({
      summary: "Start, pause or stop an epic, or change how it runs",
      scope: "full",
      query: OfEpic,
      body: RunChange,
      response: Epic,
      async handle({ query, body }) {
        const { desk, reading } = await open(query);
        const { repoPath } = desk;
        const agentProvider =
          body.agentProvider ?? runOf(desk.record, repoPath, query.parent).agentProvider ?? undefined;
        const { model, effort } = body;
        if (body.agentProvider || model || effort) await chooseAgent(herd, repoPath, { agentProvider, model, effort });
        await desk.update((record) => changeRun(record, repoPath, reading, body, herd.now()));
        desk.troubles.clear();
        desk.reconciledAt = -Infinity;
        drain.refresh(repoPath);
        return epicOf(desk, reading);
      },
    }),
    "POST /api/epic/approve-next": route({
      summary: "Let an attended epic start one more child",
      scope: "full",
      query: OfEpic,
      response: Epic,
      async handle({ query }) {
        const { desk, reading } = await open(query);
        await drain.change(desk.repoPath, (record) => {
          const run = runOf(record, desk.repoPath, query.parent);
          if (run.status !== "running" || run.mode !== "attended") {
            throw new Fault(409, "epic_not_attended", `#${query.parent} is not running in attended mode.`);
          }
          run.approved = true;
        });
        return epicOf(desk, reading);
      },
    }),
    "GET /api/epics/completed": route({
      summary: "The epics whose children are all merged, newest first, each with its landing",
      scope: "full",
      response: z.array(CompletedEpic),
      handle: () =>
        [...drain.desks.values()]
          .flatMap((desk) =>
            Object.values(desk.record.epics).flatMap(
              (epic) => completedOf(desk.repoPath, desk.facts(), epic, herd.now()) ?? [],
            ),
          )
          .sort((a, b) => b.completedAt - a.completedAt),
    }),
    "POST /api/epics/completed/land": route({
      summary: "Merge an epic's landing pull request",
      scope: "full",
      body: MergeOptions.extend(OfEpic.shape),
      response: CompletedEpic,
      async handle({ body: { repo, parent, ...options } }) {
        const repoPath = await repoAt(herd, repo);
        const desk = await drain.exclusive(repoPath, async (desk) => {
          const followed = desk.watches.get(parent);
          if (!followed) throw new Fault(409, "epic_not_landing", `#${parent} has no open landing pull request.`);
          await mergeByNumber(pulls.driver, repoPath, followed.number, { ...options, by: "operator" });
          await followed.watch.read(true);
          return desk;
        });
        return CompletedEpic.parse(completedOf(repoPath, desk.facts(), desk.record.epics[parent], herd.now()));
      },
    }),
  };
}
