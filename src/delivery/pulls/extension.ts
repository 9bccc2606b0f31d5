// How pull requests take part in a session: its start, its instructions, its tools and its view.
import { z } from "zod";
import { Fault } from "../../base/errors";
import { git, tryGit } from "../../base/git";
import { fetchHead, pushTarget } from "../../forge/branches";
import { isAncestor, readBranch } from "../../forge/local/refs";
import type { Forge, PrHeader, PullRequest, ReviewMutation } from "../../forge/types";
import { chooseProfile } from "../../herd/confinement/profile";
import type { Extension } from "../../herd/extension";
import { type SessionTool, sessionTool } from "../../herd/ingress/tool";
import type { View } from "../../herd/sessions/projection";
import { designation } from "../../herd/sessions/record";
import type { Start } from "../../herd/sessions/start";
import { isHuman, REPLY_MARKER } from "../../pr/engine/review";
import { isDeciding } from "../autopilot/decide";
import { overlay } from "../holds";
import type { PullDriver } from "./driver";
import { type Entry, summaryOf } from "./entry";
import { emptyRecord } from "./facts";
import type { Services } from "./feature";
import { AUTHOR_NOTE_MARKER } from "./feedback";
import { allowsAutopilot, wantsAutopilot } from "./herd-ports";
import { requireOpen } from "./merge";
import { connect } from "./observe";
import { OpenOptions } from "./wire";

const INSTRUCTIONS = [
  "To deliver your work as a pull request, commit it and call the pr_open tool of the shepherd MCP server. It also publishes later commits.",
  "Shepherd then watches checks and reviews: do not poll them, and never merge.",
  "Name what a person must do by hand in the description, one `Manual-Step: …` line each, as `Manual-Step: POST-MERGE: …` if it comes after the merge.",
].join(" ");
const AUTOPILOT =
  "You run unattended. Carry the task through without asking for leave, and stop only for what needs a person.";

export function pullsExtension(services: Services): Extension {
  const { driver, showing } = services;
  return {
    async prepare(start) {
      checkAutopilot(services, start);
      const { pr, repoPath, baseBranch, baseCommit, branch } = start.request;
      if (pr !== undefined) return takeOver(services, start, pr);
      if (baseCommit || branch) return start;
      const parent = start.origin.parentId ? services.herd.active(start.origin.parentId).record : null;
      // A confined agent's sub-task may start only where a session has already started.
      const confined = parent?.sandboxProfile === "trusted" ? null : parent;
      const tip = await services.forges.unpushedTip(repoPath, confined?.baseBranch ?? baseBranch);
      return tip ? { ...start, request: { ...start.request, baseCommit: confined?.baseCommit ?? tip } } : start;
    },
    instructions({ id, record }) {
      const unattended = driver.ports.policy(record.repoPath, id).autopilot ? AUTOPILOT : "";
      const delivery = record.research ? "Your deliverable is an answer. Open no pull request." : INSTRUCTIONS;
      return `${delivery} ${unattended}`.trim();
    },
    tools: ({ id, record }) => (record.research ? [] : prTools(services, id)),
    facts(id, isSelf) {
      const { pr, verdict } = showing.sessions.get(id) ?? {};
      return { pr: pr && { number: pr.number, state: pr.state, checks: pr.checks }, ...(isSelf && { verdict }) };
    },
    keepsBranch: ({ id }) => driver.entries.get(id)?.record.pr?.state === "open",
    view: ({ id }, view) => (showing.sessions.get(id)?.overlays ?? []).reduce(overlay, unlessDeciding(driver, view)),
  };
}

/** A question that autopilot may still wave through must not reach Needs you, or wake a phone. */
function unlessDeciding(driver: PullDriver, view: View): View {
  const { session, hold } = view;
  const mayBe = session.phase === "idle" ? hold === null : hold?.code === "question";
  const entry = mayBe ? driver.entries.get(session.id) : undefined;
  if (!entry || entry.waiting?.hold || !isDeciding(entry.facts())) return view;
  return { ...view, hold: null, question: null, session: { ...session, phase: "working" } };
}

function checkAutopilot({ herd }: Services, { request, origin, automation }: Start): void {
  const { settings } = herd.context;
  const parent = origin.parentId ? herd.active(origin.parentId).record : null;
  const sandboxProfile = chooseProfile(herd, request, parent, origin.mayLoosen);
  const subject = { ...automation, repoPath: request.repoPath, plain: request.plain ?? false, sandboxProfile };
  if (subject.plain && automation.autopilotEnabled) {
    throw new Fault(400, "invalid_input", "A plain session has none of the tools that autopilot needs.");
  }
  if (wantsAutopilot(settings, subject) && !allowsAutopilot(settings, subject)) throw autopilotRefusal();
}

export function autopilotRefusal(): Fault {
  const message =
    "Autopilot needs the autonomous sandbox profile, or a repository with bypassPermissions on. Choose one, or turn autopilot off.";
  return new Fault(403, "autopilot_refused", message);
}

async function takeOver({ herd, driver, forges }: Services, start: Start, number: number): Promise<Start> {
  const { repoPath } = start.request;
  const forge = await forges.of(repoPath);
  const pr = await forge.readHeader(number);
  requireOpen(pr);
  const owner = herd.findLive(driver.ownerOf(repoPath, number) ?? "");
  if (owner) throw new Fault(409, "pr_taken", `#${number} already belongs to ${designation(owner.record)}.`);
  if (start.request.branch !== undefined && start.request.branch !== pr.headRefName) {
    throw new Fault(400, "invalid_input", `#${number} is on ${pr.headRefName}. Leave the branch out.`);
  }
  await bringBranch(repoPath, forge, pr);
  await driver.ports.store.save(start.origin.id, { ...emptyRecord(), pr: summaryOf(forge, pr) });
  const prompt = `${start.request.prompt}\n\nYou are on the branch of pull request #${number}, which is now yours.`;
  const request = { ...start.request, prompt, branch: pr.headRefName, baseBranch: pr.baseRefName };
  return { ...start, request, automation: { ...start.automation, planPhase: null } };
}

/** Makes the repository's branch hold the PR's head, and drops no commit from it. */
async function bringBranch(repoPath: string, forge: Forge, pr: PrHeader): Promise<void> {
  const { number, headRefName: branch, headRefOid: head, headRepo } = pr;
  const target = await pushTarget(repoPath, forge, branch);
  if (!target) return;
  if (target.headRepo.toLowerCase() !== headRepo?.toLowerCase()) {
    const message = `#${number} comes from ${headRepo ?? "a deleted fork"}, but ${branch} would be pushed to ${target.headRepo}. Add that fork as a remote, and name it in git's branch.${branch}.pushRemote.`;
    throw new Fault(409, "pr_foreign", message);
  }
  await fetchHead(repoPath, forge, pr);
  const local = await readBranch(repoPath, branch);
  // The start itself refuses a branch that is checked out.
  if (local && (local.checkedOutAt || (await isAncestor(repoPath, head, local.commit)))) return;
  if (local && !(await isAncestor(repoPath, local.commit, head))) {
    throw new Fault(
      409,
      "branch_diverged",
      `The local ${branch} and #${number} each have commits that the other lacks. Merge them first.`,
    );
  }
  await git(repoPath, ["update-ref", `refs/heads/${branch}`, head, local?.commit ?? ""]);
  await tryGit(repoPath, ["update-ref", `refs/remotes/${target.remote}/${branch}`, head]);
}

function prTools({ driver }: Services, id: string): SessionTool[] {
  const onPr = (work: (entry: Entry, forge: Forge, pr: PullRequest) => Promise<void>): Promise<string> =>
    driver.exclusive(id, async (entry) => {
      if (!entry.pr) throw new Fault(409, "pr_not_found", "You have no pull request. Open one with pr_open.");
      const forge = await connect(entry);
      await work(entry, forge, entry.pr);
      await entry.reread(forge);
      return "Done.";
    });
  const threadOf = ({ threads, number }: PullRequest, threadId: string): PullRequest["threads"][number] => {
    const thread = threads.find((it) => it.id === threadId);
    if (!thread) throw new Fault(404, "thread_not_found", `#${number} has no thread ${threadId}.`);
    return thread;
  };
  return [
    sessionTool({
      name: "pr_open",
      description:
        "Publish the commits of your branch, and open its pull request unless it has one. A title or body replaces the current one.",
      input: OpenOptions,
      async run(options) {
        // A PR ends planning, which is not the agent's to do.
        if (driver.facts(id)?.session?.planPhase === "planning") {
          throw new Fault(409, "still_planning", "Your plan is not released yet. Write it, and end your turn.");
        }
        await driver.open(id, options);
        const { number, url, headSha } = driver.facts(id)?.record.pr ?? {};
        return { number, url, headSha, next: "End your turn. Shepherd tells you if a check or a review needs you." };
      },
    }),
    sessionTool({
      name: "pr_reply",
      description:
        "Answer a review thread of your pull request. Without threadId it leaves a note, which the critic reads.",
      input: z.object({ threadId: z.string().optional(), body: z.string().trim().min(1).max(20_000) }),
      run: ({ threadId, body }) =>
        onPr((_, forge, pr) =>
          threadId
            ? mutate(forge, pr, { kind: "reply", id: threadOf(pr, threadId).id, body: `${REPLY_MARKER}\n${body}` })
            : forge.addComment(pr, `${AUTHOR_NOTE_MARKER}\n${body}`),
        ),
    }),
    sessionTool({
      name: "pr_resolve",
      description: "Resolve a review thread that you have answered. A person's thread is theirs to resolve.",
      input: z.object({ threadId: z.string() }),
      run: ({ threadId }) =>
        onPr(({ config }, forge, pr) => {
          const { comments, isOutdated } = threadOf(pr, threadId);
          const policy = config.iterate.resolveOtherHumanThreads;
          const isAllowed = policy === "always" || (policy === "outdated" && isOutdated);
          if (isHuman(comments[0].author, config) && !comments[0].viewerDidAuthor && !isAllowed) {
            throw new Fault(
              403,
              "thread_not_yours",
              `Only ${comments[0].author.login} resolves this thread. Your reply is enough.`,
            );
          }
          return mutate(forge, pr, { kind: "resolve", id: threadId });
        }),
    }),
  ];
}

async function mutate(forge: Forge, pr: PullRequest, mutation: ReviewMutation): Promise<void> {
  const { done, failed, rateLimit } = await forge.mutateReviews(pr.number, [mutation]);
  if (done.length === 0)
    throw new Fault(502, "forge_refused", failed[0]?.message ?? rateLimit?.message ?? "The forge refused it.");
}
