// Carries out the steps of decide.ts for each session, and what the operator asks of the gate.
import { Fault } from "../../base/errors";
import type { Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import { truncate } from "../../base/text";
import type { Herd } from "../../herd/herd";
import { settleSteer } from "../../herd/outbox/steers";
import type { LiveSession } from "../../herd/sessions/live";
import { designation } from "../../herd/sessions/record";
import type { SteerRow } from "../../herd/tables";
import { isAtRest } from "../holds";
import type { RoleJobs } from "../jobs/role";
import type { SessionFacts } from "../jobs/session-facts";
import { SessionLoop, tellAgent } from "../jobs/session-loop";
import { isOnAutopilot } from "../pulls/herd-ports";
import type { Amendments } from "./amendments";
import { decide, isApproved, NEW_PLAN, type PlanFacts, type PlanState, release, type Step, withReview } from "./decide";
import { readPlan } from "./plan-file";
import { answerLines, hasOpenQuestions, withReply } from "./questions";
import type { Review, ReviewInput } from "./reviewer";
import { planReviewCap } from "./settings";
import { announceGate, tellOfChange } from "./show";
import type { ReviewStatus } from "./wire";

const SOURCE = "plan-gate";
/** The reading of a transcript ends without an event when no turn has ended. */
const UNSETTLED_MS = 500;
const REPLY_CHARS = 2000;

export class Gate {
  readonly loop: SessionLoop;
  /** Each planning session's file, as the last pass read it. */
  private readonly files = new WeakMap<LiveSession, ReturnType<typeof readPlan>>();
  /** Those that were halted, and have begun no turn since. */
  private readonly halted = new WeakSet<LiveSession>();

  constructor(
    readonly herd: Herd,
    readonly states: SessionFacts<PlanState>,
    readonly amendments: Amendments,
    readonly reviews: RoleJobs<ReviewInput, Review>,
  ) {
    this.loop = new SessionLoop(herd, {
      concerns: ({ id, record }) => {
        const { owed, review } = this.state(id);
        return record.planPhase === "planning" || owed.length > 0 || review !== null || amendments.areOwed(id);
      },
      run: (session) => this.pass(session),
    });
  }

  start(): Stop {
    const { herd } = this;
    const releases = [
      this.reviews.onChange(({ sessionId }) => this.loop.look(sessionId ?? "")),
      herd.context.events.on("session:steer", ({ id, steerId }) => {
        const session = herd.findLive(id);
        const steer = session?.pending.find((row) => row.id === steerId);
        if (session && steer) this.noticeSteer(session, steer);
      }),
    ];
    const stop = this.loop.start();
    for (const session of herd.live.values()) for (const steer of session.pending) this.noticeSteer(session, steer);
    return () => {
      for (const end of releases) end();
      return stop();
    };
  }

  state(id: string): PlanState {
    return this.states.get(id) ?? NEW_PLAN;
  }

  facts(session: LiveSession, view = session.view): PlanFacts {
    const { id, record } = session;
    const state = this.state(id);
    // The first view after a restart must already show what the last one did.
    if (!this.files.has(session)) this.files.set(session, readPlan(record.worktreePath));
    const file = this.files.get(session);
    const { haltReason, liveness } = view?.session ?? {};
    const rests = view && isAtRest(view) && session.pending.length === 0 && session.settled && record.prompted;
    return {
      state,
      isPlanning: record.planPhase === "planning",
      subject: file ? { ...file, amendments: this.amendments.of(id).length } : null,
      agent: !rests || haltReason || !liveness ? "busy" : view.question ? "asking" : "resting",
      job: state.review && this.reviews.find(reviewKey(id, state.review)),
      isUnattended: isOnAutopilot(this.herd, record),
      cap: this.herd.context.settings.get(planReviewCap),
    };
  }

  /** The facts, with the plan as it is on disk at this moment. */
  reread(session: LiveSession): PlanFacts {
    const before = this.files.get(session);
    const file = readPlan(session.record.worktreePath);
    this.files.set(session, file);
    if (before?.planHash !== file?.planHash) announceGate(this, session);
    return this.facts(session);
  }

  /** Changes the state of a session that is planning, and acts on that. */
  change(session: LiveSession, next: (facts: PlanFacts) => PlanState): Promise<void> {
    return this.loop.change(session, async () => {
      if (session.record.planPhase !== "planning") {
        throw new Fault(409, "not_planning", `${designation(session.record)} is not in the planning phase.`);
      }
      await this.save(session, next(this.reread(session)));
    });
  }

  go(session: LiveSession, force: boolean): Promise<void> {
    return this.change(session, (facts) => {
      if (force || isApproved(facts)) return release(facts, "steer");
      this.loop.look(session.id);
      const wasApproved = facts.state.verdicts.at(-1)?.decision === "approved";
      const problem = wasApproved ? "or its task has changed since the approval" : "is not approved";
      const message = `The plan of ${designation(session.record)} ${problem}. Wait for the review, or use --force.`;
      throw new Fault(409, "plan_not_approved", message);
    });
  }

  endPlanning(session: LiveSession): Promise<void> {
    return this.loop.change(session, async () => {
      if (session.record.planPhase === "planning") await this.save(session, release(this.reread(session), "silent"));
    });
  }

  forceReview(session: LiveSession): Promise<ReviewStatus> {
    return this.loop.change(session, async () => {
      const facts = this.reread(session);
      const { state, subject } = facts;
      if (!facts.isPlanning || isApproved(facts)) return "skipped";
      if (state.review) return "running";
      if (!subject) return "plan-unavailable";
      await this.save(session, withReview(state, subject));
      return state.round < facts.cap ? "started" : "started-at-cap";
    });
  }

  /** The release that goes along with an operator's reply, if one is owed. */
  takeInPassing(session: LiveSession): Promise<string | null> {
    return this.loop.change(session, async () => {
      const state = this.state(session.id);
      const [owed, ...rest] = state.owed;
      if (!owed?.inPassing) return null;
      await this.save(session, { ...state, owed: rest });
      return owed.text;
    });
  }

  /** An operator's reply answers the open questions, or else is the go-ahead for a plan that was approved before it. */
  private noticeSteer(session: LiveSession, steer: SteerRow): void {
    if (steer.source !== "operator" || steer.asCommand || session.record.planPhase !== "planning") return;
    // The first steer after a halt only asks the agent to carry on, as `retry` does for many sessions at once.
    const isHalted = this.halted.has(session);
    const work = this.loop.change(session, async () => {
      const facts = this.reread(session);
      const { state } = facts;
      if (!facts.isPlanning || steer.createdAt <= state.heardUntil) return;
      const heard = { ...state, heardUntil: steer.createdAt };
      if (isHalted) await this.save(session, heard);
      else if (hasOpenQuestions(state)) await this.save(session, withReply(heard, truncate(steer.text, REPLY_CHARS)));
      else if (isApproved(facts) && steer.createdAt > (state.verdicts.at(-1)?.updatedAt ?? 0)) {
        await this.save(session, release({ ...facts, state: heard }, "reply"));
      } else await this.save(session, heard);
    });
    inBackground("Reading a reply to a plan", work);
  }

  private async pass(session: LiveSession): Promise<number | null> {
    if (session.view?.session.haltReason) this.halted.add(session);
    else if (session.inTurn) this.halted.delete(session);
    await this.amendments.deliver(session);
    for (;;) {
      const step = decide(this.reread(session), this.herd.now());
      if (step.act !== "wait") await this.act(session, step);
      else return step.until ?? (session.settled || session.inTurn ? null : this.herd.now() + UNSETTLED_MS);
    }
  }

  private async act(session: LiveSession, step: Exclude<Step, { act: "wait" }>): Promise<void> {
    const { herd } = this;
    const { id, record } = session;
    const state = this.state(id);
    switch (step.act) {
      case "store":
        return this.save(session, step.state);
      case "steer":
        await tellAgent(herd, session, { text: step.text, source: SOURCE, dedupeKey: `${SOURCE} ${step.n}` });
        return this.save(session, { ...state, owed: state.owed.filter(({ n }) => n !== step.n) });
      case "cancel-review":
        return this.reviews.cancel(reviewKey(id, step.review));
      case "start-review": {
        const input = {
          task: this.amendments.taskText(session),
          plan: step.review.plan,
          earlierFindings: state.verdicts.at(-1)?.findings ?? [],
          answers: answerLines(state.questions),
          round: state.round,
          cap: herd.context.settings.get(planReviewCap),
        };
        const { repoPath, baseCommit: commit } = record;
        await this.reviews.ensure({ key: reviewKey(id, step.review), input, repoPath, commit, sessionId: id });
        return;
      }
      case "end-planning":
        // Findings that still wait would send the agent back to planning.
        await herd.exclusive(session, async () => {
          const isOwed = (key: string | null): boolean => state.owed.some(({ n }) => key === `${SOURCE} ${n}`);
          const stale = session.pending.filter(
            (row) => row.source === SOURCE && !row.attempt && !isOwed(row.dedupeKey),
          );
          for (const row of stale) await settleSteer(herd, session, row, "cancelled");
        });
        // The release goes first: an agent that rests with planning over would be taken by autopilot to have stopped.
        for (const { n, text } of state.owed.filter(({ inPassing }) => !inPassing)) {
          await tellAgent(herd, session, { text, source: SOURCE, dedupeKey: `${SOURCE} ${n}` });
        }
        await herd.update(session, { planPhase: "executing" });
        return announceGate(this, session);
    }
  }

  private async save(session: LiveSession, state: PlanState): Promise<void> {
    const before = this.state(session.id);
    await this.states.set(session.id, state);
    announceGate(this, session);
    await tellOfChange(this.herd, session.id, before, state);
  }
}

function reviewKey(sessionId: string, { planHash, n }: NonNullable<PlanState["review"]>): string {
  return `${sessionId}:${planHash}:${n}`;
}
