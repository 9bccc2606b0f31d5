// This machine as a member of a fleet. It loads NATS, so others import it as a type or on demand.
import { basename } from "node:path";
import { every } from "../base/clock";
import { errorMessage, Fault } from "../base/errors";
import type { Stop } from "../base/feature";
import { inBackground, log } from "../base/log";
import type { Notifier } from "../herd/notifications/notifier";
import { stageUpload } from "../herd/sessions/uploads";
import { repoRoot } from "../herd/settings";
import type { BrokerAddress } from "./address";
import { Arrivals } from "./arrivals";
import { LEASE_MS, type Link, openLink, read } from "./broker";
import { call, type Services, serve } from "./calls";
import { type Channel, Channels } from "./channels";
import { Dispatcher, type Sent } from "./dispatcher";
import { Follower } from "./follower";
import { type LeasePorts, Leases } from "./leases";
import { Profile } from "./protocol";
import { Publisher, type Source } from "./publisher";
import { Roster } from "./roster";
import type { Self } from "./self";
import { type Local, readFacts, services } from "./services";
import { heartbeatMs } from "./settings";
import { subjects } from "./subjects";
import type { Broker } from "./wire";

const PROBE_MS = 5 * 60_000;
const PROBE_TIMEOUT_MS = 10_000;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 5000;
/** For the last words to a broker that may be out of reach. */
const LEAVE_MS = 1500;

export class Member {
  readonly roster: Roster;
  readonly dispatcher: Dispatcher;
  readonly arrivals: Arrivals;
  readonly leases: Leases;
  broker: Broker;
  private joined: { link: Link; channels: Channels; publisher: Publisher } | null = null;
  private readonly services: Services;
  private readonly stopping = Promise.withResolvers<void>();
  private isStopping = false;

  constructor(
    private readonly local: Local & { notifier: Notifier },
    private readonly self: Self,
    private readonly address: BrokerAddress,
    keeps: LeasePorts["keeps"],
  ) {
    const { herd } = local;
    const link = (): Link | null => this.joined?.link ?? null;
    const ports = { fetchUploads: this.fetchUploads.bind(this), flush: async () => this.joined?.publisher.flush() };
    this.broker = { server: address.server, state: "disconnected", since: herd.now(), problem: null };
    this.roster = new Roster(herd.context, (project) => self.checkout(project));
    this.dispatcher = new Dispatcher(herd.context, this.roster, {
      link,
      isConnected: ({ name }) => (name === self.host.name ? link() !== null : this.isConnected(name)),
      refused: (sent) => this.tellOfRefusal(sent),
    });
    this.arrivals = new Arrivals(herd, self, ports);
    this.leases = new Leases({ link, keeps, now: () => herd.now(), projectOf: (path) => self.projects.of(path) });
    this.services = services(local, self, ports);
    this.roster.onConnection = ({ name }) => this.dispatcher.machineChanged(name);
    self.onChange = () => {
      for (const mirror of this.roster.mirrors.values()) mirror.showAgain();
      herd.context.events.publish("machines:changed", {});
      this.joined?.publisher.putProfile().catch(() => this.joined?.link.nats.close());
    };
  }

  async load(): Promise<void> {
    await Promise.all([this.roster.load(this.self.host.name), this.dispatcher.load()]);
  }

  /** It returns at once, whether or not the broker is there. */
  start(): Stop {
    const { clock, events } = this.local.herd.context;
    const probe = (): void => inBackground("Probing this machine", this.self.probe());
    const releases = [
      every(clock, PROBE_MS, () => {
        probe();
        void this.dispatcher.keepUploads();
        this.self.onChange();
      }),
      every(clock, LEASE_MS / 3, () => inBackground("Renewing leases", this.leases.renew())),
      events.on("settings:changed", ({ keys }) => keys.includes(repoRoot.key) && probe()),
    ];
    const staying = this.stayJoined();
    return async () => {
      for (const release of releases) release();
      await this.arrivals.stop();
      this.isStopping = true;
      const leaving = Promise.allSettled([this.leases.release(() => true), this.joined?.publisher.beat(true)]);
      await Promise.race([leaving, this.pause(LEAVE_MS)]);
      this.stopping.resolve();
      await staying;
      await Promise.all([this.dispatcher.idle(), this.roster.save()]);
    };
  }

  isConnected(name: string): boolean {
    return this.roster.mirrors.get(name)?.isConnected ?? false;
  }

  /** Refuses a machine that is disconnected. */
  open(name: string): Channel {
    if (this.joined && this.isConnected(name)) return this.joined.channels.open(name);
    throw new Fault(409, "remote_disconnected", `${name} is disconnected. Try again when it is back.`);
  }

  /** Has the connected machines look again at what they have, as after a clone. */
  async probeOthers(): Promise<void> {
    const probe = async ({ name }: { name: string }): Promise<void> => {
      const answer = await call(this.open(name), "probe", null, AbortSignal.timeout(PROBE_TIMEOUT_MS));
      this.roster.learn({ ...Profile.parse(await answer.json()), name }, this.local.herd.now());
    };
    await Promise.allSettled(this.roster.listed().map(probe));
  }

  private pause(ms: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = this.local.herd.context.clock.after(ms, resolve);
    return Promise.race([promise, this.stopping.promise]).finally(cancel);
  }

  private async stayJoined(): Promise<void> {
    for (let retryMs = FIRST_RETRY_MS; !this.isStopping; retryMs = Math.min(2 * retryMs, MAX_RETRY_MS)) {
      const since = this.local.herd.now();
      const problem = await Promise.race([this.join().catch(errorMessage), this.stopping.promise]);
      await this.joined?.link.nats.close();
      if (this.isStopping) return;
      this.setBroker("disconnected", problem || "The connection was lost.");
      if (this.local.herd.now() - since > MAX_RETRY_MS) retryMs = FIRST_RETRY_MS;
      await this.pause(retryMs * (0.5 + Math.random() / 2));
    }
  }

  /** Takes part for as long as one connection lasts. */
  private async join(): Promise<void> {
    const { self, roster } = this;
    const { clock } = this.local.herd.context;
    await self.probeIfOld();
    const link = await openLink(this.address, self.host.name);
    await using undo = new AsyncDisposableStack();
    undo.defer(() => link.nats.close());
    await this.refuseTakenName(link);
    if (this.isStopping) return;

    const source = this.source();
    const publisher = new Publisher(link, source);
    const calls = { ...this.services.calls, snapshot: async () => Response.json(await publisher.snapshot()) };
    const channels = new Channels(link, (channel) => serve(channel, { ...this.services, calls }));
    const follower = new Follower(link, channels, roster, clock);
    await publisher.putProfile();
    await publisher.beat();
    this.joined = { link, channels, publisher };
    undo.defer(() => {
      this.joined = null;
      void link.nats.close();
      follower.stop();
      this.dispatcher.releaseCallers();
    });
    undo.defer(
      every(clock, source.heartbeatMs, () => {
        // The connection's own pings judge the link.
        if (!this.isStopping) publisher.beat().catch(() => {});
        void this.dispatcher.post();
      }),
    );
    this.setBroker("connected", null);
    await Promise.race([follower.run(), this.dispatcher.run(link), this.arrivals.run(link), link.nats.closed()]);
  }

  /** Two servers of one name would take each other's tasks. A name whose last bearer is gone passes to a new one. */
  private async refuseTakenName({ machines, nats, name }: Link): Promise<void> {
    const bearer = await read<Profile>(machines, `${name}.profile`);
    if (!bearer || bearer.instanceId === this.self.host.instanceId) return;
    const unheard = await nats.request(subjects.channel(name, name, "anyone")).then(
      () => false,
      (error: { isNoResponders?(): boolean }) => error.isNoResponders?.() ?? false,
    );
    if (unheard) return;
    throw new Fault(409, "name_taken", `Another machine is connected as ${name}. Set SHEPHERD_MACHINE_NAME.`);
  }

  private source(): Source {
    const { herd, routes } = this.local;
    return {
      events: herd.context.events,
      heartbeatMs: herd.context.settings.get(heartbeatMs),
      profile: () => this.self.profile,
      load: () => ({ ...this.self.load(), leases: this.leases.list() }),
      sessions: () => herd.views().map(({ session }) => session),
      facts: () => readFacts(routes),
    };
  }

  private setBroker(state: Broker["state"], cause: string | null): void {
    const { herd } = this.local;
    const { broker } = this;
    const { name } = this.self.host;
    const hint = ` The broker's user must have the permissions of the machine ${name}; see SHEPHERD_MACHINE_NAME.`;
    const problem = cause && cause + (/^Permissions Violation/i.test(cause) ? hint : "");
    if (broker.state === state && broker.problem === problem) return;
    this.broker = { ...broker, state, problem, since: broker.state === state ? broker.since : herd.now() };
    if (problem) log.warn(`Not connected to the broker at ${broker.server}: ${problem}`);
    else log.info(`Joined the fleet at ${broker.server} as ${name}`);
    herd.context.events.publish("machines:changed", {});
  }

  private async fetchUploads(from: string, paths: string[] | undefined): Promise<string[] | undefined> {
    if (!paths || from === this.self.host.name) return paths;
    const staged: string[] = [];
    for (const path of paths) {
      const bytes = await (await call(this.open(from), "upload", path)).blob();
      staged.push(await stageUpload(this.local.herd, new File([bytes], basename(path))));
    }
    return staged;
  }

  private tellOfRefusal({ task, refusal }: Sent): void {
    const message = { title: "A task was refused", body: refusal?.message ?? "", path: "/machines" };
    log.warn(`${message.body} \`shepherd machines tasks\` lists it.`);
    const stands = (): boolean => this.dispatcher.list().some(({ id, state }) => id === task.id && state === "refused");
    const compose = (): typeof message | null => (stands() ? message : null);
    this.local.notifier.send({
      kind: `refused ${task.id}`,
      category: "agent",
      sessionId: null,
      lasting: true,
      compose,
    });
  }
}
