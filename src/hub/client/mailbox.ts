// The MCP server's side of the inbox. The hub keeps each message until it is acknowledged, which happens only once
// it was handed over; memory holds it meanwhile, so an inbox that cannot be written loses nothing.
import { type FSWatcher, rmSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import type { Announcement } from "../wire";
import { isRunning } from "./ancestry";
import type { MailStore } from "./connection";
import {
  type BoxLabel,
  type Handover,
  type Item,
  type KnownClaim,
  keyOf,
  listEntries,
  roomKeeper,
  takeWaiting,
} from "./inbox";
import { attempt, listDir, readJson } from "./local-files";

/** A box outlives its agent for this long, in case the agent comes back. */
const KEEP_BOX_MS = 30 * 24 * 3600_000;
/** Enough to recognise a message in any reply that was under way while it was acknowledged. */
const FINISHED_REMEMBERED = 2000;

interface Held {
  item: Item;
  /** `handing` is for one that is taken from memory. */
  state: "waiting" | "handing" | "handed";
}

export class Mailbox implements MailStore {
  private readonly dir: string;
  private readonly held = new Map<string, Held>();
  private readonly finished = new Set<string>();
  private watcher?: FSWatcher;
  private hasWarned = false;

  constructor(
    private readonly inbox: string,
    private readonly labels: BoxLabel[],
    box: string,
    private readonly events: { handed(): void; active(): void; warn(message: string): void },
  ) {
    this.dir = join(inbox, box);
    this.prune(box);
  }

  /** Writes whatever is missing from the inbox, and notes what the hook has handed over. */
  repair(): void {
    for (const label of this.labels) {
      const path = this.labelPath(label);
      if (readJson<BoxLabel>(path)?.server.pid !== process.pid) this.write(path, label);
    }
    const entries = listEntries(this.dir);
    const present = new Set(entries.map(({ key }) => key));
    // A listing can miss a file that a hook renames just then.
    if ([...this.held.keys()].some((key) => !present.has(key)))
      for (const { key } of listEntries(this.dir)) present.add(key);
    for (const [key, { item, state }] of this.held) {
      if (state === "waiting" && !present.has(key)) this.write(join(this.dir, `${key}.json`), item);
    }
    for (const { key, file } of entries) if (this.finished.has(key)) attempt(() => rmSync(join(this.dir, file)));
    this.noteHanded(entries.filter(({ state }) => state === "done").map(({ key }) => key));
  }

  /** Codex runs several conversations in one process, and names each in its tool calls. */
  belongsTo(thread: string): void {
    for (const label of this.labels.filter((one) => one.thread !== thread)) {
      this.write(this.labelPath(label), Object.assign(label, { thread }));
    }
  }

  receive(items: Item[]): void {
    const fresh = items.filter((item) => !this.held.has(keyOf(item)) && !this.finished.has(keyOf(item)));
    for (const item of fresh) this.held.set(keyOf(item), { item, state: "waiting" });
    if (fresh.length > 0) this.repair();
  }

  /** The ids that the hub need not send again. */
  have(): number[] {
    return [...this.held.values()].map(({ item }) => item.id).filter((id) => id > 0);
  }

  /** The messages that are due to be acknowledged. */
  handed(): Announcement[] {
    return [...this.held.values()].flatMap(({ item, state }) => (state === "handed" && "body" in item ? [item] : []));
  }

  acknowledged(items: Announcement[]): void {
    for (const key of items.map(keyOf)) {
      this.held.delete(key);
      this.finished.add(key);
      for (const suffix of ["done", "json"]) attempt(() => rmSync(join(this.dir, `${key}.${suffix}`), { force: true }));
    }
    for (const key of this.finished) if (this.finished.size > FINISHED_REMEMBERED) this.finished.delete(key);
  }

  /** For a new session, in which the old ids may mean other messages. What is in the inbox is still delivered. */
  forgetSession(): void {
    for (const [key, { item }] of this.held) if ("body" in item) this.held.delete(key);
  }

  /** Messages for a tool's result. */
  take(): Handover {
    this.repair();
    const fits = roomKeeper();
    const filed = takeWaiting([this.dir], fits);
    // Those with no file, or with one that cannot be renamed.
    const elsewhere = new Set([
      ...filed.items.map(keyOf),
      ...listEntries(this.dir).flatMap(({ key, state }) => (state === "waiting" ? [] : [key])),
    ]);
    const stuck = [...this.held].flatMap(([key, held]) =>
      held.state === "waiting" && !elsewhere.has(key) ? [held] : [],
    );
    const fitsMemory = filed.items.length > 0 ? fits : roomKeeper();
    const unfiled = stuck.filter(({ item }) => fitsMemory(item));
    for (const held of unfiled) held.state = "handing";
    const items = [...filed.items, ...unfiled.map(({ item }) => item)].sort((a, b) => a.id - b.id);
    return {
      items,
      left: Math.max(filed.items.length > 0 ? filed.left : 0, stuck.length - unfiled.length),
      settle: (handed) => {
        filed.settle(handed);
        for (const held of unfiled) held.state = "waiting";
        if (handed) this.noteHanded(items.map(keyOf));
      },
    };
  }

  showClaims(claims: KnownClaim[]): void {
    this.write(join(this.dir, "claims"), claims);
  }

  /** When the hook last ran for the agent. */
  activeAt(): number {
    return attempt(() => statSync(join(this.dir, "active")).mtimeMs) ?? 0;
  }

  /** Waiting messages stay, for the hook and for the next server. */
  close(): void {
    this.watcher?.close();
    attempt(() => rmSync(join(this.dir, "claims")));
    if (listEntries(this.dir).some(({ state }) => state !== "done")) return;
    for (const label of this.labels) attempt(() => rmSync(this.labelPath(label)));
  }

  private labelPath(label: BoxLabel): string {
    return join(this.inbox, `${label.agent.pid}.${label.box}.json`);
  }

  private noteHanded(keys: string[]): void {
    const fresh = keys.flatMap((key) => this.held.get(key) ?? []).filter(({ state }) => state !== "handed");
    for (const held of fresh) held.state = "handed";
    if (fresh.length > 0) this.events.handed();
  }

  private write(path: string, value: unknown): void {
    try {
      writePrivateFile(path, JSON.stringify(value));
    } catch (error) {
      if (!this.hasWarned)
        this.events.warn(`the inbox cannot be written (${errorMessage(error)}). Messages come with tool results.`);
      this.hasWarned = true;
      return;
    }
    this.watcher ??= attempt(() =>
      watch(this.dir, { persistent: false }, (_, file) => {
        if (file === "active") this.events.active();
        else if (file?.endsWith(".done")) this.noteHanded([file.slice(0, -".done".length)]);
      }).on("error", () => (this.watcher = undefined)),
    );
  }

  /** Removes the labels that no longer hold, and boxes long unused. Other files in the folder are not ours. */
  private prune(box: string): void {
    for (const file of listDir(this.inbox)) {
      const path = join(this.inbox, file);
      const isOld = Date.now() - (attempt(() => statSync(path).mtimeMs) ?? Date.now()) > KEEP_BOX_MS;
      if (/^box-[\da-f]{32}$/.test(file) && file !== box && isOld) attempt(() => rmSync(path, { recursive: true }));
      const label = /^\d+\.box-[\da-f]{32}\.json$/.test(file) ? readJson<BoxLabel>(path) : undefined;
      if (label && (label.box === box || !isRunning(label.agent))) attempt(() => rmSync(path));
    }
  }
}
