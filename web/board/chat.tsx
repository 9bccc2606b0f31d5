import { type ReactNode, useState } from "react";
import type { Board, BoardMessage } from "../../src/hub/board-wire";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Badge } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import styles from "./chat.module.css";
import { Composer } from "./composer";
import { useCall } from "./hub";

/** What the hub gives at a time. */
const MESSAGES_PER_PAGE = 50;

interface ChatProps {
  workspaceId: string;
  board: Board;
  /** Empty for all. */
  repo: string;
  showsRepo: boolean;
}

/** Both are newest first. What was seen is kept as the hub's window moves on, unless that would leave a gap. */
function joined(window: BoardMessage[], seen: BoardMessage[]): BoardMessage[] {
  const oldest = window.at(-1)?.id ?? 0;
  return (seen[0]?.id ?? 0) < oldest ? window : [...window, ...seen.filter(({ id }) => id < oldest)];
}

export function Chat({ workspaceId, board, repo, showsRepo }: ChatProps): ReactNode {
  const call = useCall();
  const [busy, run] = useAttempt();
  const [seen, setSeen] = useState<BoardMessage[]>([]);
  const [firstId, setFirstId] = useState<number>();
  const all = joined(board.announcements, seen);
  if (all[0]?.id !== seen[0]?.id) setSeen(all);
  const messages = all.filter((message) => !repo || message.repo === repo);
  const hasEarlier = all.length >= MESSAGES_PER_PAGE && all.at(-1)?.id !== firstId;

  async function readEarlier(): Promise<void> {
    const key = `GET /workspaces/${workspaceId}/announcements?before=${all.at(-1)?.id}`;
    const page = (await run(() => call<{ announcements: BoardMessage[] }>(key)))?.announcements;
    if (!page) return;
    setSeen([...all, ...page]);
    if (page.length < MESSAGES_PER_PAGE) setFirstId((page.at(-1) ?? all.at(-1))?.id);
  }

  return (
    <section className={styles.chat} aria-label="Chat">
      {/* Laid out from the bottom, so it follows the newest message unless it was scrolled up. */}
      <div className={styles.feed} role="log" aria-label="Messages" tabIndex={0}>
        <div>
          {hasEarlier && (
            <Button variant="quiet" disabled={busy} onClick={readEarlier}>
              Show earlier messages
            </Button>
          )}
          {messages.length === 0 && <p className="faint">No messages yet.</p>}
          {messages.toReversed().map((message) => (
            <Message key={message.id} {...{ message, showsRepo }} isCurrent={board.announcements.includes(message)} />
          ))}
        </div>
      </div>
      <Composer
        workspaceId={workspaceId}
        agents={board.agents}
        everyone={repo ? `all agents in ${repo}` : "all agents"}
        send={(body, targetAgentName) =>
          call(`POST /workspaces/${workspaceId}/announce`, { body, targetAgentName, repo: repo || null })
        }
      />
    </section>
  );
}

function Message(props: { message: BoardMessage; showsRepo: boolean; isCurrent: boolean }): ReactNode {
  const { fromAgentName, toAdmin, targetAgentName, targetMemberName, repo, createdAt, undelivered, body } =
    props.message;
  const to = toAdmin ? (targetMemberName ?? "the board") : (targetAgentName ?? "everyone");
  return (
    <article className={styles.message} data-for-people={toAdmin || undefined}>
      <header>
        <strong>{fromAgentName}</strong>
        <span>
          to {to}
          {props.showsRepo && ` in ${repo}`} · <Age at={Date.parse(createdAt)} ago />
        </span>
        {props.isCurrent && undelivered > 0 && (
          <Badge title="An agent gets it with its next step">
            {targetAgentName ? "not delivered yet" : `waits for ${undelivered}`}
          </Badge>
        )}
      </header>
      <p>{body}</p>
    </article>
  );
}
