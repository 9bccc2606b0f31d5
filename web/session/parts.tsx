// The tabs and header panels of the session view. A feature adds its own here.
import type { ComponentType, ReactNode } from "react";
import type { Session } from "../../src/herd/wire";
import { ProfilePanel } from "../confinement/marks";
import { Marks } from "../herd/marks";
import { onDemand } from "../ui/on-demand";
import { isArchived, type SessionProps } from "./props";
import { TimelineTab } from "./timeline-tab";

export interface SessionTab {
  /** The last part of its address. */
  id: string;
  label: string;
  keys: string;
  component: ComponentType<SessionProps>;
  applies(session: Session): boolean;
  count?(session: Session): ReactNode;
  /** On a phone it has a keyboard of its own, in the steer box's place. */
  takesKeys?: boolean;
}

const isTask = (session: Session): boolean => !session.terminal;
const isActive = (session: Session): boolean => !isArchived(session);
const hasWorktree = (session: Session): boolean => isTask(session) && isActive(session);

export const TABS: SessionTab[] = [
  {
    id: "conversation",
    label: "Conversation",
    keys: "c",
    component: onDemand(async () => (await import("./conversation-tab")).ConversationTab),
    applies: isTask,
  },
  {
    id: "terminal",
    label: "Terminal",
    keys: "t",
    component: onDemand(async () => (await import("./terminal/terminal-tab")).TerminalTab),
    applies: isActive,
    takesKeys: true,
  },
  {
    id: "plan",
    label: "Plan",
    keys: "a",
    component: onDemand(async () => (await import("../plans/plan-tab")).PlanTab),
    applies: isTask,
  },
  {
    id: "epic",
    label: "Epic",
    keys: "x",
    component: onDemand(async () => (await import("../intake/draft-tab")).DraftTab),
    applies: (session) => session.epicAuthoring,
  },
  {
    id: "diff",
    label: "Diff",
    keys: "d",
    component: onDemand(async () => (await import("./review/diff-tab")).DiffTab),
    applies: hasWorktree,
    count: ({ diffSize }) => diffSize?.files || undefined,
  },
  {
    id: "pr",
    label: "PR",
    keys: "u",
    component: onDemand(async () => (await import("../pulls/pr-tab")).PrTab),
    applies: hasWorktree,
  },
  {
    id: "checkpoints",
    label: "Checkpoints",
    keys: "p",
    component: onDemand(async () => (await import("./checkpoints-tab")).CheckpointsTab),
    applies: hasWorktree,
  },
  {
    id: "files",
    label: "Files",
    keys: "f",
    component: onDemand(async () => (await import("./files-tab")).FilesTab),
    applies: hasWorktree,
  },
  {
    id: "preview",
    label: "Preview",
    keys: "w",
    component: onDemand(async () => (await import("../machine/preview-tab")).PreviewTab),
    applies: (session) => hasWorktree(session) && !session.host,
  },
  {
    id: "shell",
    label: "Shell",
    keys: "s",
    component: onDemand(async () => (await import("./terminal/shell-tab")).ShellTab),
    applies: hasWorktree,
    takesKeys: true,
  },
  { id: "timeline", label: "Timeline", keys: "l", component: TimelineTab, applies: () => true },
];

/** They stand in the header after the session's facts. Each draws nothing while it has nothing to say. */
export const PANELS: ComponentType<SessionProps>[] = [ProfilePanel, Marks];
