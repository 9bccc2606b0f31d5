export type Outcome<T> = ({ ok: true } & T) | { ok: false; error: string };

export interface Journal {
  format: "details" | "legacy";
  /** Whole Markdown list items, with line feeds. */
  entries: string[];
}

export interface Appended {
  body: string;
  mutated: boolean;
  sectionExisted: boolean;
}

export function extractShepherdJournal(body: string): Outcome<{ journal: Journal | null }>;
export function validateJournalItem(text: string): Outcome<{ item: string }>;
/** Throws when the item or the body's journal is malformed. */
export function appendJournalItem(body: string, item: string): Appended;
/** Makes sure that a rewritten body (`supplied`) loses nothing of the journal in the current one (`live`). */
export function reconcileShepherdJournal(supplied: string, live: string): Outcome<{ body: string }>;
