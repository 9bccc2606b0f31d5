// What the Assistant does to the herd: each action is checked against its group, logged, and perhaps held for approval.
import { errorMessage, Fault } from "../../base/errors";
import { inBackground } from "../../base/log";
import { fenceUntrusted } from "../../base/text";
import type { Herd } from "../../herd/herd";
import { remoteDesignation } from "../../herd/machines";
import type { SessionTool } from "../../herd/ingress/tool";
import type { Notifier } from "../../herd/notifications/notifier";
import { permissions } from "../settings";
import { callRoute, type Operator, type OperatorTool } from "../tools/generate";
import type { Arguments } from "../tools/table";
import type { Toolbox } from "../tools/toolbox";
import type { Action } from "../wire";

export const ASSISTANT: Operator = { kind: "operator", scope: "full", via: "assistant" };
/** After this, the herd has moved on from what the Assistant saw. */
const APPROVAL_MS = 10 * 60_000;
/** More than a person looks through. It stops a model that asks in a loop. */
const MAX_ASKING = 20;
const LISTED = 200;

export class Actions {
  /** By id, what cancels the expiry of each action that waits. */
  readonly asking = new Map<number, () => void>();

  constructor(
    private readonly herd: Herd,
    private readonly toolbox: Toolbox,
    private readonly notifier: Notifier,
    private readonly tell: (text: string) => Promise<unknown>,
  ) {}

  async start(): Promise<void> {
    const { db } = this.herd.context;
    const error = "The server stopped during this action. It may or may not have taken effect.";
    await db.updateTable("assistant_actions").set({ state: "failed", error }).where("state", "=", "running").execute();
    const rows = await db.selectFrom("assistant_actions").select(["id", "at"]).where("state", "=", "asking").execute();
    for (const { id, at } of rows) this.awaitApproval(id, at);
  }

  stop(): void {
    for (const cancel of this.asking.values()) cancel();
  }

  announce(): void {
    this.herd.context.events.publish("assistant:changed", { asking: this.asking.size });
  }

  /** A group that is off stays listed, as an agent reads the list only once. Its calls are refused. */
  tools(): SessionTool[] {
    return this.toolbox
      .of(ASSISTANT)
      .map((tool) => (tool.readOnly ? tool : { ...tool, run: (input) => this.request(tool, input) }));
  }

  /** The newest, oldest first. */
  async list(since = 0): Promise<Action[]> {
    const all = this.herd.context.db.selectFrom("assistant_actions").selectAll();
    const shown = all.where(({ or, eb }) => or([eb("at", ">=", since), eb("state", "=", "asking")]));
    const rows = await shown.orderBy("id", "desc").limit(LISTED).execute();
    return rows.reverse().map(({ input, pinned, ...row }) => ({
      ...row,
      input: { ...JSON.parse(input), ...JSON.parse(pinned) },
    }));
  }

  async decide(id: number, approve: boolean): Promise<void> {
    const cancelExpiry = this.asking.get(id);
    if (!cancelExpiry)
      throw new Fault(409, "not_asking", `Action ${id} does not wait for approval. It may have expired.`);
    cancelExpiry();
    this.asking.delete(id);
    const row = await this.setState(id, approve ? "running" : "denied");
    const what = `action ${id} (${row.tool})`;
    if (!approve) return void (await this.tell(`The operator denied ${what}. Do not try it another way.`));
    try {
      const result = await this.perform(id, async () => {
        const tool = this.toolbox.of(ASSISTANT).find(({ name }) => name === row.tool);
        if (!tool) throw new Fault(404, "unknown_tool", `There is no tool ${row.tool}.`);
        this.permission(tool);
        const input = JSON.parse(row.input);
        if (JSON.stringify(await this.pin(tool, input)) !== row.pinned) {
          throw new Fault(409, "action_stale", "What this action was about has changed since, so nothing was done.");
        }
        return tool.run({ ...input, ...JSON.parse(row.pinned) });
      });
      await this.tell(`The operator approved ${what}, and it is done.\n${result}`);
    } catch (error) {
      await this.tell(`The operator approved ${what}, but it failed.\n${fenceUntrusted("error", errorMessage(error))}`);
      throw error;
    }
  }

  private permission({ name, row: { group } }: OperatorTool): "ask" | "allowed" {
    const value = group ? this.herd.context.settings.get(permissions[group]) : "off";
    if (value !== "off") return value;
    throw new Fault(
      403,
      "action_off",
      `The operator has turned off the Assistant's "${group}" actions, and so ${name}.`,
    );
  }

  private async pin({ row }: OperatorTool, input: Arguments): Promise<Arguments> {
    const session = () => this.herd.show(String(input.desig));
    // Another machine would take the Assistant's word for the operator's.
    for (const reference of [input.desig ?? input.desigs ?? []].flat().map(String)) {
      if (remoteDesignation(reference)) {
        throw new Fault(409, "remote_unsupported", `The Assistant can only read ${reference}, a session of the fleet.`);
      }
      await this.herd.show(reference);
    }
    const entry = async <T>(key: string): Promise<T | undefined> =>
      (await callRoute<Record<string, T>>(this.toolbox.routes, ASSISTANT, key))[(await session()).id];
    return (await row.pin?.(input, { session, entry })) ?? {};
  }

  private async request(tool: OperatorTool, input: Arguments): Promise<unknown> {
    const { db } = this.herd.context;
    const at = this.herd.now();
    const { id } = await db
      .insertInto("assistant_actions")
      .values({ at, tool: tool.name, input: JSON.stringify(input), pinned: "{}", state: "running", error: null })
      .returning("id")
      .executeTakeFirstOrThrow();
    const { asks, pinned } = await this.logFailure(id, async () => {
      const asks = this.permission(tool) === "ask";
      if (asks && this.asking.size >= MAX_ASKING) {
        throw new Fault(429, "too_many_requests", `${MAX_ASKING} actions already wait for the operator.`);
      }
      return { asks, pinned: await this.pin(tool, input) };
    });
    const state = asks ? "asking" : "running";
    await db
      .updateTable("assistant_actions")
      .set({ pinned: JSON.stringify(pinned), state })
      .where("id", "=", id)
      .execute();
    if (asks) this.awaitApproval(id, at);
    this.announce();
    if (!asks) return this.perform(id, async () => tool.run({ ...input, ...pinned }));
    const message = { title: "The Assistant asks for approval", body: tool.name, path: "/assistant" };
    const compose = (): typeof message | null => (this.asking.has(id) ? message : null);
    this.notifier.send({ kind: "assistant", category: "agent", sessionId: null, compose });
    return `Not done yet: action ${id} waits for the operator's approval. Say so and end your turn. Shepherd will tell you the outcome.`;
  }

  private awaitApproval(id: number, askedAt: number): void {
    const expire = (): void => {
      this.asking.delete(id);
      inBackground("Expiring an approval", this.setState(id, "expired"));
    };
    this.asking.set(id, this.herd.context.clock.after(askedAt + APPROVAL_MS - this.herd.now(), expire));
  }

  private async perform(id: number, work: () => Promise<unknown>): Promise<unknown> {
    const result = await this.logFailure(id, work);
    await this.setState(id, "done");
    return result;
  }

  private logFailure<T>(id: number, work: () => Promise<T>): Promise<T> {
    return work().catch(async (error: unknown) => {
      await this.setState(id, "failed", errorMessage(error));
      throw error;
    });
  }

  private async setState(id: number, state: Action["state"], error: string | null = null) {
    const update = this.herd.context.db.updateTable("assistant_actions").set({ state, error }).where("id", "=", id);
    const row = await update.returningAll().executeTakeFirstOrThrow();
    this.announce();
    return row;
  }
}
