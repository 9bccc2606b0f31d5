// The Assistant's messages: stored first, then put to its agent one turn at a time.
import { sql } from "kysely";
import { errorMessage } from "../../base/errors";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import type { Herd } from "../../herd/herd";
import type { MessageRow } from "../tables";
import type { ChatMessage } from "../wire";
import { Agent } from "./agent";

/** An agent at rest holds a few hundred megabytes, and resumes within seconds. */
const IDLE_MS = 15 * 60_000;
const LISTED = 100;

export class Desk {
  readonly agent: Agent;
  private readonly turns = new Serial();
  private readonly owed = new Set<string>();
  private turn = new AbortController();
  private isStopped = false;
  private cancelIdle = (): void => {};

  constructor(
    private readonly herd: Herd,
    private readonly announce: () => void,
  ) {
    this.agent = new Agent(herd, () => this.isWorking && announce());
  }

  get isWorking(): boolean {
    return this.owed.size > 0;
  }

  async start(): Promise<void> {
    const { db } = this.herd.context;
    await this.agent.close();
    // Typing it again could repeat what the agent has already done.
    const error = "The server stopped during this turn. Send the message again if it still applies.";
    await db.updateTable("assistant_messages").set({ state: "over", error }).where("state", "=", "typed").execute();
    const waiting = db.selectFrom("assistant_messages").selectAll().where("state", "=", "waiting");
    for (const row of await waiting.orderBy(sql`rowid`).execute()) this.queue(row);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.abort();
    await this.turns.idle();
    this.cancelIdle();
    await this.agent.close();
  }

  /** A second message with the same `id` is the first one. */
  async send(message: Pick<MessageRow, "source" | "text"> & { id?: string | null; viewing?: string }): Promise<void> {
    const { source, text, viewing = null } = message;
    const id = message.id ?? crypto.randomUUID();
    const row: MessageRow = { id, at: this.herd.now(), source, text, viewing, state: "waiting", error: null };
    const insert = this.herd.context.db.insertInto("assistant_messages").values(row);
    const added = await insert
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst();
    if (added) this.queue(row);
  }

  /** Ends the turn under way, and drops the messages behind it. */
  async interrupt(): Promise<void> {
    const ids = [...this.owed];
    this.owed.clear();
    this.abort();
    await this.turns.run("", async () => {
      if (ids.length > 0) await this.agent.close();
      for (const id of ids) await this.settle(id, { state: "over", error: "You stopped it." });
    });
  }

  async reset(): Promise<void> {
    await this.interrupt();
    await this.turns.run("", async () => {
      await this.agent.close();
      this.agent.forget();
      await this.herd.context.db.deleteFrom("assistant_messages").where("state", "=", "over").execute();
      this.announce();
    });
  }

  /** Oldest first. */
  async messages(): Promise<ChatMessage[]> {
    const all = this.herd.context.db.selectFrom("assistant_messages").selectAll();
    const shown = all.where(({ or, eb }) => or([eb("source", "=", "operator"), eb("error", "is not", null)]));
    const rows = await shown.orderBy(sql`rowid`, "desc").limit(LISTED).execute();
    const own = rows.reverse().map(({ source, text, at, state, error }) => ({
      role: "user" as const,
      text: source === "operator" ? text : (text.split("\n")[0] ?? ""),
      ts: at,
      waiting: state === "waiting",
      error,
    }));
    return [...own, ...(await this.agent.replies())].sort((a, b) => a.ts - b.ts);
  }

  private abort(): void {
    this.turn.abort();
    this.agent.wake();
  }

  private queue(row: MessageRow): void {
    this.owed.add(row.id);
    this.announce();
    inBackground(
      "The Assistant's turn",
      this.turns.run("", () => this.answer(row)),
    );
  }

  private async answer({ id, source, text, viewing }: MessageRow): Promise<void> {
    if (this.isStopped || !this.owed.has(id)) return;
    this.cancelIdle();
    const { signal } = (this.turn = new AbortController());
    const where = viewing ? `\n\n(The operator is looking at ${viewing}.)` : "";
    const typed = source === "operator" ? text + where : `Shepherd: ${text}`;
    const error = await this.agent
      .ask(typed, signal, () => this.settle(id, { state: "typed" }))
      .then(() => null, errorMessage);
    if (signal.aborted) return;
    // Whatever it stopped at, the next message finds a fresh composer.
    if (error) await this.agent.close();
    await this.herd.context.db
      .updateTable("assistant_messages")
      .set({ state: "over", error })
      .where("id", "=", id)
      .execute();
    this.owed.delete(id);
    this.announce();
    const rest = (): void =>
      inBackground(
        "Resting the Assistant",
        this.turns.run("", () => this.agent.close()),
      );
    this.cancelIdle = this.herd.context.clock.after(IDLE_MS, rest);
  }

  private async settle(id: string, changes: Partial<MessageRow>): Promise<void> {
    await this.herd.context.db.updateTable("assistant_messages").set(changes).where("id", "=", id).execute();
    this.announce();
  }
}
