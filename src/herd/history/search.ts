import { sql } from "kysely";
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import type { SearchHit } from "../wire";

/** More than one turn says; a longer turn loses its earliest messages from the index alone. */
const MESSAGES_PER_TURN = 100;
const INDEXED_CHARS = 20_000;
const EXCERPT_CHARS = 160;
const MAX_HITS = 100;
/** The index is made of trigrams. */
const MIN_INDEXED_TERM = 3;

/** Adds what the conversation has gained to the search index. */
export function indexMessages(herd: Herd, session: LiveSession): Promise<void> {
  return herd.serial.run(`index ${session.id}`, async () => {
    const { conversation, indexedUntil } = session.record;
    if (!conversation?.transcriptPath) return;
    const options = { limit: MESSAGES_PER_TURN, includeUser: true };
    const messages = (await session.provider?.transcripts?.messages(conversation.transcriptPath, options)) ?? [];
    const rows = messages
      .filter((message) => message.ts > indexedUntil)
      .map(({ role, text, ts }) => ({ sessionId: session.id, role, ts, text: text.slice(0, INDEXED_CHARS) }));
    if (rows.length === 0) return;
    await herd.context.db.insertInto("message_index").values(rows).execute();
    await herd.update(session, { indexedUntil: Math.max(...rows.map((row) => row.ts)) });
  });
}

/** The newest messages that have every word of `text`, whatever its case. */
export async function searchMessages(herd: Herd, text: string): Promise<SearchHit[]> {
  const terms = text
    .toLowerCase()
    .split(/[\s\0]+/)
    .filter(Boolean);
  let query = herd.context.db.selectFrom("message_index").selectAll();
  const indexed = terms.filter((term) => [...term].length >= MIN_INDEXED_TERM);
  if (indexed.length > 0) {
    const phrases = indexed.map((term) => `"${term.replaceAll('"', '""')}"`).join(" ");
    query = query.where(sql<boolean>`message_index MATCH ${phrases}`);
  }
  for (const term of terms) {
    if (!indexed.includes(term)) query = query.where(sql<boolean>`instr(lower(text), ${term}) > 0`);
  }
  const rows = await query.orderBy(sql`rowid`, "desc").limit(MAX_HITS).execute();
  return rows.map(({ sessionId, role, ts, text }) => ({ sessionId, role, ts, excerpt: excerpt(text, terms[0] ?? "") }));
}

function excerpt(text: string, term: string): string {
  const start = Math.max(0, text.toLowerCase().indexOf(term) - EXCERPT_CHARS / 4);
  const part = text
    .slice(start, start + EXCERPT_CHARS)
    .toWellFormed()
    .replace(/\s+/g, " ");
  return `${start > 0 ? "…" : ""}${part}${start + EXCERPT_CHARS < text.length ? "…" : ""}`;
}
