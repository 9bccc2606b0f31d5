import { type ReactNode, useEffect, useState } from "react";
import { sessionPath } from "../data/format";
import { useApi } from "../data/use-api";
import { EmptyState, Notice, Section } from "../ui/layout";
import { Note, useSessionLookup } from "./note";

/** A pause in typing. */
const SETTLE_MS = 150;

/** `alone`: no session above it matched. */
export function ConversationHits({ query, alone }: { query: string; alone: boolean }): ReactNode {
  const [q, setQ] = useState(query);
  useEffect(() => {
    const timer = setTimeout(() => setQ(query), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [query]);
  const { data: hits, error } = useApi("GET /api/search", { query: { q } });
  const find = useSessionLookup(hits?.map((hit) => hit.sessionId) ?? []);

  if (error) return <Notice tone="danger">{error.message}</Notice>;
  if (!hits) return null;
  if (hits.length === 0) {
    return (
      alone && (
        <EmptyState title={`Nothing has “${q.trim()}”`}>
          The search covers names, branches, prompts and conversations. Try fewer words, or clear the filters.
        </EmptyState>
      )
    );
  }
  return (
    <Section title="In conversations" note={hits.length}>
      <ul>
        {hits.map(({ sessionId, role, ts, excerpt }, index) => {
          const session = find(sessionId);
          return (
            session && (
              <Note key={index} session={session} href={sessionPath(session, "conversation")} at={ts}>
                <span className="faint">{role === "user" ? "You" : "Agent"}: </span>
                <Highlighted text={excerpt} query={q} />
              </Note>
            )
          );
        })}
      </ul>
    </Section>
  );
}

function Highlighted({ text, query }: { text: string; query: string }): ReactNode {
  const words = query
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = text.split(new RegExp(`(${words.join("|")})`, "i"));
  return parts.map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part));
}
