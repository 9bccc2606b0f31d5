// The other machines, connected or not. It outlives connections to the broker, and restarts.
import type { Context } from "../base/context";
import { inBackground } from "../base/log";
import type { Connection, Session } from "../herd/wire";
import { Mirror, type MirrorPorts, type Remembered } from "./mirror";
import type { Profile } from "./protocol";

/** Which sessions there are is stored this soon. Their states are stored when a machine is lost, and at a stop. */
const SAVE_MS = 1000;

export class Roster {
  readonly mirrors = new Map<string, Mirror>();
  readonly owners = new Map<string, Mirror>();
  /** Called when a machine has come or gone. */
  onConnection = (_mirror: Mirror): void => {};
  private readonly ports: MirrorPorts;
  private readonly unsaved = new Set<Mirror>();
  private cancelSave: (() => void) | null = null;

  constructor(
    private readonly context: Context,
    checkout: MirrorPorts["checkout"],
  ) {
    this.ports = { checkout, owners: this.owners, relay: (frame) => context.events.relay(frame) };
  }

  async load(ownName: string): Promise<void> {
    for (const row of await this.context.db.selectFrom("fleet_machines").selectAll().execute()) {
      if (row.name === ownName) continue;
      const { profile, seenAt, forgotten, ...seen }: Remembered = JSON.parse(row.facts);
      const mirror = new Mirror(this.ports, profile, { state: "disconnected", since: seenAt });
      mirror.forgotten = forgotten;
      mirror.replace(seen);
      this.mirrors.set(row.name, mirror);
    }
  }

  listed(): Mirror[] {
    return [...this.mirrors.values()].filter((it) => !it.forgotten).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  sessions(): Session[] {
    return [...this.mirrors.values()].flatMap((mirror) => [...mirror.sessions.values()]);
  }

  learn(profile: Profile, seenAt: number): Mirror {
    const known = this.mirrors.get(profile.name);
    if (known && Bun.deepEquals(known.profile, profile)) return known;
    const mirror = known ?? new Mirror(this.ports, profile, { state: "disconnected", since: seenAt });
    this.mirrors.set(profile.name, mirror);
    mirror.profile = profile;
    mirror.showAgain();
    this.changed(mirror);
    return mirror;
  }

  /** `seen` is what a machine that has connected has now. */
  setConnection(mirror: Mirror, state: Connection["state"], seen?: Parameters<Mirror["replace"]>[0]): void {
    const isNews = mirror.connection.state !== state;
    if (isNews) mirror.connection = { state, since: this.context.clock.now() };
    if (seen) {
      mirror.forgotten = false;
      mirror.replace(seen);
    } else if (isNews) mirror.showAgain();
    if (seen || isNews) {
      this.changed(mirror);
      this.onConnection(mirror);
    }
  }

  forget(mirror: Mirror): Promise<void> {
    mirror.forgotten = true;
    mirror.replace({ sessions: [], facts: {} });
    this.changed(mirror);
    return this.save();
  }

  saveSoon(mirror: Mirror): void {
    this.unsaved.add(mirror);
    this.cancelSave ??= this.context.clock.after(SAVE_MS, () => inBackground("Storing the fleet's state", this.save()));
  }

  async save(): Promise<void> {
    this.cancelSave?.();
    this.cancelSave = null;
    for (const mirror of this.unsaved) {
      this.unsaved.delete(mirror);
      const row = { name: mirror.name, facts: JSON.stringify(mirror.remembered(this.context.clock.now())) };
      await this.context.db.replaceInto("fleet_machines").values(row).execute();
    }
  }

  private changed(mirror: Mirror): void {
    this.saveSoon(mirror);
    this.context.events.publish("machines:changed", {});
  }
}
