// The active sessions, as a snapshot with the events since applied to it. Subscribers hear once per frame.
import type { Frame } from "../../src/base/events";
import type { Block, Hold, Question, Session } from "../../src/herd/wire";

export interface Entry {
  session: Session;
  hold: Hold | null;
  block: Block | null;
  question: Question | null;
}

export interface Snapshot {
  sessions: Session[];
  holds: Record<string, Hold>;
  blocks: Record<string, Block>;
  questions: Record<string, Question>;
}

const LISTED = [
  "id",
  "desig",
  "name",
  "prompt",
  "repoPath",
  "branch",
  "phase",
  "terminal",
  "agentProvider",
  "variantGroup",
  "connection",
] as const;

/** What sorts, groups and filters a session. Busy fields are left out, so that lists seldom draw again. */
export type Listing = Pick<Session, (typeof LISTED)[number]> & {
  hold: Hold | null;
  /** Its place among those with a hold, by when this page first saw it wait. */
  place: number;
};

export class HerdStore {
  private entries = new Map<string, Entry>();
  private listings: Listing[] = [];
  private waiting = new Map<string, number>();
  private places = 0;
  private readonly changed = new Set<string>();
  private listChanged = false;
  private readonly listeners = new Map<string, Set<() => void>>();

  /** `schedule` calls its argument once, soon. */
  constructor(private readonly schedule: (flush: () => void) => void) {}

  entry(id: string): Entry | undefined {
    return this.entries.get(id);
  }

  /** Oldest first. */
  readonly list = (): Listing[] => this.listings;

  readonly subscribeToList = (listener: () => void): (() => void) => this.subscribe("", listener);

  subscribe(id: string, listener: () => void): () => void {
    const listeners = this.listeners.get(id) ?? new Set();
    this.listeners.set(id, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.listeners.delete(id);
    };
  }

  /** `since` is every frame that arrived after the snapshot was asked for. Each sets values, so overlap does no harm. */
  reset({ sessions, holds, blocks, questions }: Snapshot, since: Frame[]): void {
    for (const id of this.entries.keys()) this.changed.add(id);
    this.entries = new Map();
    for (const session of sessions) {
      const { id } = session;
      this.put(id, { session, hold: holds[id] ?? null, block: blocks[id] ?? null, question: questions[id] ?? null });
    }
    for (const frame of since) this.apply(frame);
    this.listChanged = true;
    this.flush();
  }

  apply({ event, data }: Frame): void {
    if (event === "session:new") this.put(data.id, { session: data, hold: null, block: null, question: null }, true);
    else if (event === "session:archived") this.put(data.id, null, true);
    else if (event === "session:hold") this.update(data.id, { hold: data.hold }, true);
    else if (event === "session:block") this.update(data.id, { block: data.block });
    else if (event === "session:question") this.update(data.id, { question: null });
    else if (event === "session:changed") {
      const session = this.entries.get(data.id)?.session;
      const listed = LISTED.some((field) => field in data.changes);
      if (session) this.update(data.id, { session: { ...session, ...data.changes } }, listed);
    }
  }

  /** Events leave a question's text out, so it comes separately. */
  setQuestions(questions: Snapshot["questions"]): void {
    for (const [id, { question }] of this.entries) {
      if (question || questions[id]) this.update(id, { question: questions[id] ?? null });
    }
  }

  private update(id: string, change: Partial<Entry>, listed = false): void {
    const entry = this.entries.get(id);
    if (entry) this.put(id, { ...entry, ...change }, listed);
  }

  private put(id: string, entry: Entry | null, listed = false): void {
    if (entry) this.entries.set(id, entry);
    else this.entries.delete(id);
    if (this.changed.size === 0) this.schedule(() => this.flush());
    this.changed.add(id);
    this.listChanged ||= listed;
  }

  private flush(): void {
    const ids = [...this.changed];
    this.changed.clear();
    if (this.listChanged) {
      this.listChanged = false;
      this.listings = [...this.entries.values()]
        .sort((a, b) => a.session.createdAt - b.session.createdAt)
        .map(({ session, hold }) => ({
          ...session,
          hold,
          place: hold ? (this.waiting.get(session.id) ?? ++this.places) : 0,
        }));
      this.waiting = new Map(this.listings.filter(({ hold }) => hold).map(({ id, place }) => [id, place]));
      ids.push("");
    }
    for (const id of ids) for (const listener of this.listeners.get(id) ?? []) listener();
  }
}
