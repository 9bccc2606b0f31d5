// One machine at a time drains a project, and one at a time merges into it. A lease that is not renewed lapses.
import { errorMessage } from "../base/errors";
import { Serial } from "../base/serial";
import type { Link } from "./broker";
import type { Lease } from "./wire";

interface Held {
  lease: Lease;
  repoPath: string;
  askedAt: number;
}

export interface LeasePorts {
  link(): Link | null;
  projectOf(repoPath: string): Promise<string | null>;
  now(): number;
  /** Whether a lease that was last asked for so long ago is still of use. */
  keeps(kind: Lease["kind"], repoPath: string, idleMs: number): boolean;
}

const keyOf = ({ kind, project }: Lease): string => `${kind}.${Bun.CryptoHasher.hash("sha256", project, "hex")}`;

export class Leases {
  private readonly held = new Map<string, Held>();
  private readonly serial = new Serial();

  constructor(private readonly ports: LeasePorts) {}

  list(): Lease[] {
    return this.ports.link() ? [...this.held.values()].map(({ lease }) => lease) : [];
  }

  /** Takes or renews the lease, at the broker. Gives null if this machine holds it now, or else the reason to wait. */
  async ask(kind: Lease["kind"], repoPath: string): Promise<string | null> {
    const project = await this.ports.projectOf(repoPath);
    if (project === null) return null;
    const held = { lease: { kind, project }, repoPath, askedAt: this.ports.now() };
    return this.serial.run(keyOf(held.lease), () => this.take(held));
  }

  async renew(): Promise<void> {
    await this.each(async (held) => {
      const isWanted = this.ports.keeps(held.lease.kind, held.repoPath, this.ports.now() - held.askedAt);
      await (isWanted ? this.take(held) : this.giveUp(held));
    });
  }

  release(isDone: (kind: Lease["kind"], repoPath: string) => boolean): Promise<void> {
    return this.each(async (held) => (isDone(held.lease.kind, held.repoPath) ? this.giveUp(held) : undefined));
  }

  private async each(work: (held: Held) => Promise<void>): Promise<void> {
    const turn = (key: string): Promise<void> =>
      this.serial.run(key, async () => {
        const held = this.held.get(key);
        if (held) await work(held);
      });
    await Promise.all([...this.held.keys()].map(turn));
  }

  private async take(held: Held): Promise<string | null> {
    const { kind } = held.lease;
    const [link, key] = [this.ports.link(), keyOf(held.lease)];
    if (!link) return `The broker cannot be reached, and another machine may hold this project's ${kind}.`;
    try {
      const entry = await link.leases.get(key);
      const holder = entry?.operation === "PUT" ? entry.string() : link.name;
      if (holder !== link.name) {
        this.held.delete(key);
        return `${holder} holds this project's ${kind}.`;
      }
      await link.leases.put(key, link.name, { previousSeq: entry?.revision ?? 0 });
      this.held.set(key, held);
      return null;
    } catch (error) {
      return `The lease on this project's ${kind} was not granted (${errorMessage(error)}).`;
    }
  }

  private async giveUp({ lease }: Held): Promise<void> {
    const [link, key] = [this.ports.link(), keyOf(lease)];
    this.held.delete(key);
    // If this fails, it lapses.
    const entry = await link?.leases.get(key).catch(() => null);
    if (link && entry?.string() === link.name) {
      await link.leases.delete(key, { previousSeq: entry.revision }).catch(() => {});
    }
  }
}
