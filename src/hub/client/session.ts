// The connection of an MCP server, whose agent is the program above it and whose mail goes through files.
import type { ChangeReport, RequestOf } from "../wire";
import { agentsAbove, identify } from "./ancestry";
import { collectReport, lastEditedAt } from "./change-report";
import type { ClientConfig } from "./config";
import { Connection } from "./connection";
import { detectIdentity } from "./identity";
import { inboxDir } from "./local-files";
import { Mailbox } from "./mailbox";
import type { RemoteHub } from "./remote";
import { type Seat, takeSeat } from "./seat";

/** A new agent hears this many of the recent broadcasts, not two days of them. */
const BACKLOG = 10;

export interface Place {
  config: ClientConfig;
  hub: RemoteHub;
  cwd: string;
  root: string;
  workspace: string;
  warn(message: string): void;
}

export class Session extends Connection {
  readonly mailbox: Mailbox;
  readonly root: string;
  readonly history: string;
  readonly seat: Seat;
  private readonly timer: ReturnType<typeof setInterval>;
  private lastActiveAt: number;

  constructor(readonly place: Place) {
    const { config, cwd, root, workspace, warn } = place;
    super(place.hub, warn);
    this.root = this.history = root;
    const server = identify(process.pid);
    const agents = agentsAbove(process.ppid, 2);
    this.seat = takeSeat(
      [config.url, workspace, cwd, config.env.PROGRAM ?? "", config.env.HUMAN ?? ""],
      agents[0] ?? server,
    );
    const labels = agents.map((agent, distance) => ({ box: this.seat.box, agent, distance, server, cwd, root }));
    this.mailbox = new Mailbox(inboxDir(), labels, this.seat.box, {
      handed: () => this.acknowledge(),
      active: () => this.renewSoon(),
      warn,
    });
    this.mailbox.showClaims([]);
    this.mailbox.repair();
    this.lastActiveAt = Date.now();
    this.timer = setInterval(() => this.beat().catch(() => undefined), config.heartbeatMs);
    void this.listen();
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    clearInterval(this.timer);
    const joined = await this.joining?.catch(() => undefined);
    this.mailbox.repair();
    this.acknowledge();
    await this.acknowledging;
    this.mailbox.close();
    this.seat.touch();
    if (joined) await this.hub.leave({ sessionId: joined.sessionId }).catch(() => undefined);
  }

  protected async introduction(): Promise<RequestOf<"join">> {
    const { config, workspace } = this.place;
    const { resumeKey, isSameAgent } = this.seat;
    const identity = await detectIdentity(this.root, config.env);
    return { ...identity, workspace, resumeKey, backlog: BACKLOG, releaseClaims: !isSameAgent && !this.joined };
  }

  protected changes(maxBytes: number): Promise<ChangeReport | undefined> {
    return collectReport(this.root, this.place.config.env, maxBytes);
  }

  private async beat(): Promise<void> {
    if (this.isRefused) return;
    this.seat.touch();
    this.mailbox.repair();
    await this.call(async (joined) => {
      const changeReport = await this.report(joined);
      // Edits count too, for an agent whose client runs no hook before its tools.
      const activeAt = Math.max(this.mailbox.activeAt(), lastEditedAt(this.root, changeReport));
      await this.showPresence(joined, changeReport, activeAt > this.lastActiveAt);
      this.lastActiveAt = Math.max(activeAt, this.lastActiveAt);
    });
    this.acknowledge();
  }
}
