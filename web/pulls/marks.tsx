import { GitMerge, GitPullRequest, GitPullRequestClosed, GitPullRequestDraft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { GitState } from "../../src/delivery/pulls/wire";
import type { Session } from "../../src/herd/wire";
import { sessionPath } from "../data/format";
import { Badge, type Tone } from "../ui/layout";
import { usePr } from "./store";

const STAGES: Record<GitState["stage"], [label: string, tone: Tone]> = {
  checks: ["checking", "neutral"],
  review: ["in review", "neutral"],
  fixing: ["needs work", "attention"],
  blocked: ["blocked", "attention"],
  ready: ["ready", "good"],
  merged: ["merged", "good"],
  closed: ["closed", "neutral"],
};

function stageOf({ stale, stage, checks, mergeable, blockers }: GitState): [label: string, tone: Tone] {
  if (stage === "merged" || stage === "closed") return STAGES[stage];
  if (stale) return ["unknown", "neutral"];
  if (mergeable === false) return ["conflict", "danger"];
  if (checks === "failure") return ["failing", "danger"];
  return stage === "fixing" && blockers.every(({ code }) => code !== "changes_requested")
    ? ["open", "neutral"]
    : STAGES[stage];
}

export function PrBadge({ pr }: { pr: GitState }): ReactNode {
  const [label, tone] = stageOf(pr);
  const Icon = {
    open: pr.isDraft ? GitPullRequestDraft : GitPullRequest,
    merged: GitMerge,
    closed: GitPullRequestClosed,
  }[pr.state];
  return (
    <Badge tone={tone} title={pr.waiting?.reason}>
      <Icon aria-hidden />#{pr.number} {label}
    </Badge>
  );
}

export function PrMark({ session }: { session: Session }): ReactNode {
  const pr = usePr(session.id);
  return (
    pr && (
      <Link href={sessionPath(session, "pr")}>
        <PrBadge pr={pr} />
      </Link>
    )
  );
}
