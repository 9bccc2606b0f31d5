// One push notification for each thing that a plan, a pull request, the critic or autopilot leaves to the operator.
import type { Notifier } from "../../herd/notifications/notifier";
import type { Category } from "../../herd/notifications/wire";
import type { Hold } from "../../herd/wire";
import type { Services } from "./feature";

/** A hold that passes sooner than this was not the operator's turn. */
const STABLE_MS = 5000;

type News = [kind: string, category: Category | null, headline: string];

const NEWS: Partial<Record<Hold["code"], News>> = {
  "plan-ready": ["plan", "agent", "has a plan to release"],
  "plan-question": ["plan", "agent", "has questions about its plan"],
  "plan-rework": ["plan", "reviews", "has left its plan's findings open"],
  "quota-plan": ["plan", "reviews", "gets no plan approved"],
  "queue-approval": ["plan", "agent", "has a build queue to approve"],
  "autopilot-paused": ["autopilot", "agent", "was handed back by autopilot"],
  "critic-rework": ["review", "reviews", "has findings"],
  "quota-error": ["review", "reviews", "gets no verdict"],
  "quota-review": ["review", "reviews", "has spent its reviews"],
  "quota-rework": ["review", "reviews", "has spent its rework"],
  "pr-feedback": ["review-human", "reviews", "has a comment to look at"],
  "ci-red": ["ci", "ci", "has failing checks"],
  "pr-conflict": ["merge_attention", "ci", "has a conflict"],
  "pr-escalated": ["merge_attention", "ci", "needs you for its pull request"],
  "manual-steps": ["manual_steps", "ci", "has manual steps"],
  "ready-merge": ["ready", null, "is ready to merge"],
};
const COMPLETE: News = ["autopilot-done", "agent", "is complete"];

export function notifyOfPulls({ herd, driver }: Services, notifier: Notifier): void {
  /** `occasion` tells one piece of news from the next, and is the same after a restart. */
  function untold(id: string): { news: News; occasion: string; title: string; body: string; path: string } | null {
    const { view, turnsSeen } = herd.findLive(id) ?? {};
    const record = driver.entries.get(id)?.record;
    if (!view || !record) return null;
    const { session, hold, block } = view;
    const news = hold ? NEWS[hold.code] : session.autopilotComplete ? COMPLETE : undefined;
    const isOwnFlag = hold?.code === "ready-merge" && session.readyToMerge;
    const isPlan = news?.[0] === "plan";
    const occasion = JSON.stringify([hold, record.pr?.headSha, isPlan ? turnsSeen : record.stopHandled]);
    if (!news || isOwnFlag || occasion === record.told) return null;
    const body = hold?.params?.reason ?? block?.title ?? session.autopilotQuestion ?? record.pr?.title ?? "";
    const path = `/s/${session.desig}${isPlan ? "/plan" : record.pr ? "/pr" : ""}`;
    return { news, occasion, title: `${session.name} ${news[2]}`, body, path };
  }

  function announce({ id }: { id: string }): void {
    const first = untold(id);
    if (!first) return;
    const [kind, category] = first.news;
    notifier.send({
      kind,
      category,
      sessionId: id,
      afterMs: STABLE_MS,
      lasting: true,
      compose: () => (untold(id)?.occasion === first.occasion ? first : null),
      told: () => driver.change(id, () => ({ record: { told: first.occasion } })),
    });
  }
  herd.context.events.on("session:hold", announce);
  herd.context.events.on("session:autopilot", announce);
}
