import { type ReactNode, useDeferredValue } from "react";
import { moment, sessionPath } from "../data/format";
import { useIsLive } from "../data/live";
import { useApi } from "../data/use-api";
import { LinkButton } from "../ui/button";
import { Row } from "../ui/layout";
import { StateGlyph } from "../ui/state-glyph";
import { visible } from "./code/visible";
import { Loaded } from "./loaded";
import { Markdown } from "./markdown";
import { isArchived, isWorking, type SessionProps } from "./props";
import styles from "./reading.module.css";
import { useFollowed } from "./use-followed";

/** The most that the route gives. */
const MESSAGES = 100;

export function ConversationTab({ session }: SessionProps): ReactNode {
  const { id, activity } = session;
  const query = { limit: MESSAGES, includeUser: true };
  const read = useFollowed(useApi("GET /api/sessions/:id/messages", { params: { id }, query }), id, "session:messages");
  // Deferred, so that parsing many messages yields to keys and scrolling.
  const data = useDeferredValue(read.data);
  const working = useIsLive(session) && isWorking(session);
  return (
    <Loaded resource={{ ...read, data }}>
      {({ messages, unavailable }) => (
        <div className={styles.scroller} tabIndex={0} role="region" aria-label="Conversation">
          <div className={styles.column}>
            {messages.length >= MESSAGES && <p className="faint">These are the last {MESSAGES} messages.</p>}
            {messages.length === 0 && <Message from="user" at={session.createdAt} text={session.prompt} />}
            {messages.map(({ role, ts, text }, index) => {
              const sameMoment = index - messages.findIndex((other) => other.ts === ts);
              return <Message key={`${ts} ${sameMoment}`} from={role} at={ts} text={text} />;
            })}
            {unavailable && !working && (
              <Row wrap>
                <p className="faint">
                  {unavailable === "file-missing"
                    ? "The agent's transcript is gone."
                    : "There is no transcript to show."}
                </p>
                {!isArchived(session) && <LinkButton href={sessionPath(session, "terminal")}>Open terminal</LinkButton>}
              </Row>
            )}
            {working && (
              <p className={styles.activity}>
                <StateGlyph kind="working" />
                {activity?.tool ?? (session.stage === "setup" ? "Setting up" : "Working")}
                {activity && <span className="mono truncate">{visible(activity.summary)}</span>}
              </p>
            )}
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Message({ from, at, text }: { from: "user" | "assistant"; at: number; text: string }): ReactNode {
  if (from === "assistant") return <Markdown text={text} />;
  return (
    <div className={styles.prompt}>
      <p>{visible(text)}</p>
      <time className="mono faint" dateTime={new Date(at).toISOString()}>
        {moment(at)}
      </time>
    </div>
  );
}
