import type { Feature } from "../../base/feature";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import { everyDayAt } from "../../intake/schedules/daily";
import { pruneSignals } from "../lens/gather";
import type { Parts } from "../parts";
import { learningsEnabled } from "../settings";
import { Shelf } from "../shelf";
import type { Learning } from "../wire";
import { Book } from "./book";
import { type DistillerState, Distillery } from "./distil";
import { learningRoutes } from "./routes";
import { houseRules } from "./rules";

/** After the doc agent and the maintain loop, at their default hours. */
const SWEEP_HOUR = 5;

export type LearningsApi = ReturnType<typeof learningRoutes>;

/** The rules that one session was given. They are counted when it is archived and its outcome is known. */
interface Use {
  id: string;
  rules: string[];
  /** Null until it has been reviewed. */
  isClean: boolean | null;
}

export async function createLearnings(parts: Parts): Promise<Feature<LearningsApi>> {
  const { herd } = parts;
  const { db, events, settings } = herd.context;
  const book = new Book(parts, await Shelf.open<Learning>(db, "learning"));
  const distillery = new Distillery(parts, book, await Shelf.open<DistillerState>(db, "distiller"));
  const uses = await Shelf.open<Use>(db, "learning-use");
  const serial = new Serial();
  const later = (work: () => Promise<unknown>): void => inBackground("Counting a rule's use", serial.run("", work));

  herd.extensions.push({
    instructions({ id, record: { repoPath, prompt } }) {
      if (!settings.get(learningsEnabled, repoPath)) return null;
      const { text, ids: rules } = houseRules(book.of(repoPath), prompt, herd.now());
      if (text) later(() => uses.put({ isClean: null, ...uses.get(id), id, rules }));
      return text;
    },
  });

  async function count(id: string): Promise<void> {
    const use = uses.get(id);
    if (!use) return;
    const blocks = db.selectFrom("signals").select("id").where("kind", "in", ["block", "stall"]);
    const hasHelped = use.isClean ?? !(await blocks.where("sessionId", "=", id).executeTakeFirst());
    await uses.remove(id);
    for (const rule of use.rules) {
      const it = book.shelf.get(rule);
      if (!it) continue;
      await book.put({ ...it, injectedCount: it.injectedCount + 1, helpfulCount: it.helpfulCount + Number(hasHelped) });
    }
  }

  async function daily(): Promise<void> {
    await pruneSignals(parts);
    await book.sweep();
    await distillery.beginDue();
  }

  return {
    routes: learningRoutes(herd, book, distillery),
    async start() {
      for (const { id } of distillery.states.all()) distillery.poke(id);
      const stops = [
        events.on("session:archived", ({ id }) => later(() => count(id))),
        events.on("session:review", ({ id, review }) => {
          const use = uses.get(id);
          if (!use || !review || review.decision === "error") return;
          later(() => uses.put({ ...use, isClean: review.decision === "commented" }));
        }),
        everyDayAt(herd.context, { name: "learnings", hour: () => SWEEP_HOUR, run: daily }),
      ];
      return async () => {
        for (const stop of stops) await stop();
        await Promise.all([serial.idle(), distillery.serial.idle()]);
      };
    },
  };
}
