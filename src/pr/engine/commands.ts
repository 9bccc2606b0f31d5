// The commands that a result hands to the agent.
import { shellQuote } from "../../base/programs";
import type { PullRequest, ReviewMutation } from "../../forge/types";
import { readMergeArgs } from "../config/merge-args";
import type { MergePlan, ReviewCommand, ReviewCommands } from "../result";
import type { Situation, TickOptions } from "./input";

export const MESSAGE_PLACEHOLDER = "$DISMISS_MESSAGE";

const ENQUEUE =
  "mutation($id:ID!,$head:GitObjectID!){enqueuePullRequest(input:{pullRequestId:$id,expectedHeadOid:$head}){mergeQueueEntry{position}}}";

export type Planned = Pick<ReviewMutation, "kind" | "id">;

export function repoName({ repo }: Pick<PullRequest, "repo">): string {
  return `${repo.owner}/${repo.name}`;
}

/** `gh` takes a bare `owner/name` to be on its default host. */
export function ghRepo(pr: PullRequest): string {
  return pr.repo.host === "github.com" ? repoName(pr) : `${pr.repo.host}/${repoName(pr)}`;
}

export function prArgument({ pr, options }: Situation): string {
  return options.qualified ? pr.url : String(pr.number);
}

export function rerunCommand(pr: PullRequest, runId: string): string {
  return shellQuote(["gh", "run", "rerun", runId, "-R", ghRepo(pr)]);
}

/** The flags that give another run the same options. */
export function tickFlags(options: TickOptions): string[] {
  const { readyDelaySeconds, stallTimeoutSeconds } = options;
  return [
    ...(options.merge ? ["--merge"] : []),
    ...(options.noAutoMarkReady ? ["--no-auto-mark-ready"] : []),
    ...(readyDelaySeconds === undefined ? [] : ["--ready-delay", duration(readyDelaySeconds)]),
    ...(stallTimeoutSeconds === undefined ? [] : ["--stall-timeout", duration(stallTimeoutSeconds)]),
  ];
}

export function duration(seconds: number): string {
  return seconds > 0 && seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

/** What needs a message goes in one command, and what does not in another. */
export function reviewCommands(situation: Situation, plan: Planned[], expectsPush: boolean): ReviewCommands {
  const replied = new Set(plan.filter(({ kind }) => kind === "reply").map(({ id }) => id));
  const worded = plan.filter(({ kind, id }) => kind === "dismiss" || replied.has(id));
  const silent = plan.filter((planned) => !worded.includes(planned));
  const command = (part: Planned[]): ReviewCommand => {
    const ids = (kind: Planned["kind"]): string[] => part.filter((it) => it.kind === kind).map(({ id }) => id);
    const [reply, resolve, minimize, dismiss] = [ids("reply"), ids("resolve"), ids("minimize"), ids("dismiss")];
    const flag = (name: string, values: string[]): string[] => (values.length > 0 ? [name, values.join(",")] : []);
    const requiresDismissMessage = reply.length + dismiss.length > 0;
    return {
      argv: [
        ...["pr-shepherd", "apply", "review"].concat(prArgument(situation)),
        ...flag("--reply-thread-ids", reply),
        ...flag("--resolve-thread-ids", resolve),
        ...flag("--minimize-comment-ids", minimize),
        ...flag("--dismiss-review-ids", dismiss),
        ...flag("--message", requiresDismissMessage ? [MESSAGE_PLACEHOLDER] : []),
      ],
      hasMutations: part.length > 0,
      requiresHeadSha: dismiss.length > 0 || (reply.length > 0 && expectsPush),
      requiresDismissMessage,
      replyThreadIds: reply,
      resolveThreadIds: resolve,
      minimizeCommentIds: minimize,
      dismissReviewIds: dismiss,
    };
  };
  if (worded.length === 0 || silent.length === 0) return { resolveCommand: command(plan) };
  return { resolveCommand: command(worded), resolveOnlyCommand: command(silent) };
}

export function mergePlan(situation: Situation): MergePlan {
  const { pr, config, capabilities } = situation;
  const { commandArgs } = config.merge;
  const { strategy } = readMergeArgs(commandArgs);
  if (!capabilities.ghCommands) {
    const argv = ["pr-shepherd", "apply", "merge", prArgument(situation), "--require-sha", pr.headRefOid];
    if (strategy) argv.push("--method", strategy);
    return { mode: "auto", command: { argv } };
  }
  const pinned = ["gh", "pr", "merge", String(pr.number), "--repo", ghRepo(pr), "--match-head-commit", pr.headRefOid];
  if (pr.queue.enabled || pr.rules.requiresMergeQueue) {
    const host = pr.repo.host === "github.com" ? [] : ["--hostname", pr.repo.host];
    const fields = [`query=${ENQUEUE}`, `id=${pr.id}`, `head=${pr.headRefOid}`].flatMap((field) => ["-f", field]);
    return {
      mode: "queue",
      command: { argv: pinned },
      queueApiFallbackCommand: { argv: ["gh", "api", "graphql", ...host, ...fields] },
    };
  }
  const args = strategy ? commandArgs : [...commandArgs, "--merge"];
  return {
    mode: "auto",
    command: { argv: [...pinned, "--auto", ...args] },
    fallbackCommand: { argv: [...pinned, ...args] },
  };
}
