// Wakes an idle agent that was written to, by a steer that carries the messages.
import { sql } from "kysely";
import { keyOf } from "../../hub/client/inbox";
import { renderMessages } from "../../hub/client/render-messages";
import { NOTICE_SENDER } from "../../hub/names";
import type { Announcement } from "../../hub/wire";
import { isLooser } from "../../sandbox/profiles";
import type { Herd } from "../herd";
import { addSteer, findSteer } from "../outbox/steers";
import type { LiveSession } from "../sessions/live";
import type { SteerRow } from "../tables";
import type { SessionMail } from "./mail";
import { wakeBudget } from "./settings";

/** The sources of our steers. Only those of agents count against the budget. */
const FROM_AGENT = "hub";
const FROM_PERSON = "board";
const KEY_PREFIX = "hub-mail ";

/** The keys of the messages that a steer carries. */
export function carriedBy({ source, dedupeKey }: SteerRow): string[] {
  const isOurs = (source === FROM_AGENT || source === FROM_PERSON) && dedupeKey?.startsWith(KEY_PREFIX);
  return isOurs ? (dedupeKey?.slice(KEY_PREFIX.length).split(" ") ?? []) : [];
}

/** A broadcast or a notice of the hub is not worth a turn. */
const wakes = (message: Announcement): boolean =>
  message.targetAgentName !== null && message.fromAgentName !== NOTICE_SENDER;

export class Waker {
  /** Messages whose steer failed or was cancelled. They come with the next turn. */
  private readonly tried = new Set<string>();
  private hasToldOfBudget = false;

  constructor(
    private readonly herd: Herd,
    private readonly session: LiveSession,
    private readonly mail: SessionMail,
  ) {}

  /** To be called when mail arrives, and when the session comes to rest. */
  async consider(): Promise<void> {
    const { herd, session, mail } = this;
    if (this.due().length === 0) return;
    await herd.serial.run(`wake ${session.id}`, async () => {
      const budget = herd.context.settings.get(wakeBudget);
      const hasBudget = (await this.spent()) < budget;
      const due = this.due();
      if (due.length === 0 || budget === 0) return;
      const fromPeople = due.filter((message) => message.fromPerson);
      if (fromPeople.length === 0 && !hasBudget) return this.tellOfBudget(budget);
      this.hasToldOfBudget = false;
      const batch = mail.take(hasBudget ? due : fromPeople);
      const keys = batch.items.map(keyOf);
      try {
        const steer = await addSteer(herd, session, {
          text: steerText(batch.items),
          source: batch.items.some((message) => message.fromPerson) ? FROM_PERSON : FROM_AGENT,
          dedupeKey: KEY_PREFIX + keys.join(" "),
        });
        // After a restart, it may be one that was settled long ago.
        this.settle(steer);
      } catch (error) {
        mail.settle(keys, false);
        throw error;
      }
    });
  }

  /** To be called when one of the session's steers has changed. */
  async steerChanged(id: string): Promise<void> {
    this.settle(
      this.session.pending.find((steer) => steer.id === id) ?? (await findSteer(this.herd, this.session.id, id)),
    );
  }

  private settle(steer: SteerRow): void {
    const keys = carriedBy(steer);
    if (steer.state === "waiting" || keys.length === 0) return;
    const handed = steer.state === "delivered" || steer.state === "sent";
    if (!handed) for (const key of keys) this.tried.add(key);
    this.mail.settle(keys, handed);
  }

  private due(): Announcement[] {
    const { view, pending, agent } = this.session;
    if (!agent || view?.session.phase !== "idle" || pending.length > 0) return [];
    return this.mail
      .waiting()
      .filter((message) => wakes(message) && !this.tried.has(keyOf(message)) && !this.isFromTighterSandbox(message));
  }

  /** A confined agent must not be able to set going one that may do more than itself. */
  private isFromTighterSandbox({ fromAgentName }: Announcement): boolean {
    const sender = this.herd.findLive(/TASK-\d+/.exec(fromAgentName)?.[0] ?? "");
    return sender !== null && isLooser(this.session.record.sandboxProfile, sender.record.sandboxProfile);
  }

  /** Wakes by agents since the operator last steered. */
  private async spent(): Promise<number> {
    const { id } = this.session;
    const { rows } = await sql<{ count: number }>`SELECT count(*) AS count FROM steers
      WHERE sessionId = ${id} AND source = ${FROM_AGENT}
        AND rowid > (SELECT coalesce(max(rowid), 0) FROM steers WHERE sessionId = ${id} AND source = 'operator')`.execute(
      this.herd.context.db,
    );
    return rows[0]?.count ?? 0;
  }

  private async tellOfBudget(budget: number): Promise<void> {
    if (this.hasToldOfBudget) return;
    this.hasToldOfBudget = true;
    const text = `A message waits for the next turn: other agents have used the ${budget} wake(s) allowed between your steers.`;
    await this.herd.tell(this.session.id, "wake-budget", text);
  }
}

function steerText(items: Announcement[]): string {
  // Told as of the newest message, so that the same messages always make the same steer.
  const text = renderMessages({ items, left: 0 }, Date.parse(items.at(-1)?.createdAt ?? ""));
  // In a prompt, `@path` would attach that file.
  return `[shepherd] You were written to while idle. If nothing in it needs you, just end your turn.\n${text.replace(/(?<!\w)@/g, "＠")}`;
}
