// The exceptions that a row points out after its name. A feature adds its own here.
import { Columns2, CornerDownRight, GitFork, MessageSquareMore } from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import { Link } from "wouter";
import type { Session } from "../../src/herd/wire";
import { ConflictMark } from "../board/conflicts";
import { BlockedMark } from "../confinement/marks";
import { plural } from "../data/format";
import { useEntry } from "../data/live";
import { QueueMark } from "../plans/marks";
import { PrMark } from "../pulls/marks";
import { PreviewMark, SlotMark } from "../machine/marks";
import { Badge } from "../ui/layout";

interface MarkProps {
  session: Session;
}

function Subagents({ session: { subagents } }: MarkProps): ReactNode {
  if (subagents.length === 0) return null;
  return (
    <Badge title={subagents.map((subagent) => subagent.type).join(", ")}>
      <GitFork aria-hidden />
      {plural(subagents.length, "sub-agent")}
    </Badge>
  );
}

function WaitingSteers({ session: { pendingSteers, phase, tokens } }: MarkProps): ReactNode {
  const onlyThePrompt = pendingSteers === 1 && phase === "working" && !tokens;
  if (pendingSteers === 0 || onlyThePrompt) return null;
  return (
    <Badge title="Steers that the agent has not taken yet">
      <MessageSquareMore aria-hidden />
      {pendingSteers} queued
    </Badge>
  );
}

function Variant({ session: { variantGroup } }: MarkProps): ReactNode {
  if (!variantGroup) return null;
  return (
    <Link href={`/compare/${variantGroup}`}>
      <Badge title="One of several tries at the same task">
        <Columns2 aria-hidden />
        Compare
      </Badge>
    </Link>
  );
}

function Parent({ session: { parentId } }: MarkProps): ReactNode {
  const parent = useEntry(parentId ?? undefined)?.session;
  if (!parent) return null;
  return (
    <Badge title={`Started by the agent of ${parent.name}`}>
      <CornerDownRight aria-hidden />
      {parent.desig}
    </Badge>
  );
}

const MARKS: ComponentType<MarkProps>[] = [
  PrMark,
  ConflictMark,
  BlockedMark,
  Parent,
  Variant,
  QueueMark,
  Subagents,
  WaitingSteers,
  SlotMark,
  PreviewMark,
];

export function Marks({ session }: MarkProps): ReactNode {
  return MARKS.map((Mark, index) => <Mark key={index} session={session} />);
}
