// The receiver's side of a task: claim it, start it under its id, store the outcome, and only then acknowledge it.
// Each step can be repeated, so a task that is delivered again after any failure still starts once.
import { AckPolicy, type JsMsg } from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import { every } from "../base/clock";
import { errorCode, toFault } from "../base/errors";
import { log } from "../base/log";
import { Serial } from "../base/serial";
import { validate } from "../base/validate";
import { repoProfile } from "../herd/confinement/settings";
import type { Herd } from "../herd/herd";
import { repoAt } from "../herd/sessions/create";
import { findStarted, startSession } from "../herd/sessions/start";
import type { Started } from "../herd/wire";
import { isLooser } from "../sandbox/profiles";
import { createOrRead, type Link } from "./broker";
import { capabilitiesMissing, projectMissing } from "./placement";
import { type Claim, type Refusal, Task } from "./protocol";
import type { Self } from "./self";
import { claimKey, subjects, TASK_STREAM } from "./subjects";

/** A task whose machine has said nothing of it for this long is delivered again. */
const ACK_WAIT_MS = 4000;
/** Each start checks out a worktree, so more at once would gain nothing. */
const STARTS_AT_ONCE = 4;
/** Its sender has the attachments, and is away. */
const SENDER_AWAY = ["remote_answer_lost", "remote_disconnected"];
const OWN_CODES = ["remote_project_missing", "missing_capabilities"];

export interface ArrivalPorts {
  fetchUploads(from: string, paths: string[] | undefined): Promise<string[] | undefined>;
  /** Sends the sessions' events ahead of an outcome. */
  flush(): Promise<void>;
}

export class Arrivals {
  /** The tasks that are being started. They have been placed already. */
  readonly starting = new Set<string>();
  private readonly serial = new Serial();
  private isStopping = false;

  constructor(
    private readonly herd: Herd,
    private readonly self: Self,
    private readonly ports: ArrivalPorts,
  ) {}

  /** Runs until the connection ends. */
  async run(link: Link): Promise<void> {
    const info = await link.manager.consumers.add(TASK_STREAM, {
      name: link.name,
      durable_name: link.name,
      filter_subject: subjects.task(link.name, "*"),
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ACK_WAIT_MS),
    });
    const consumer = link.stream.consumers.getConsumerFromInfo(info);
    const worker = async (): Promise<void> => {
      while (!link.nats.isClosed()) {
        const message = await consumer.next();
        if (this.isStopping) return void (await link.nats.closed());
        if (message) await this.receive(link, message);
      }
    };
    await Promise.all(Array.from({ length: STARTS_AT_ONCE }, worker));
  }

  /** Lets the starts under way finish, and takes no more. */
  stop(): Promise<void> {
    this.isStopping = true;
    return this.serial.idle();
  }

  private async receive(link: Link, message: JsMsg): Promise<void> {
    const from = message.subject.split(".")[3] ?? "";
    const ticket = message.headers?.get("Nats-Msg-Id") ?? "";
    const release = every(this.herd.context.clock, ACK_WAIT_MS / 3, () => link.nats.isClosed() || message.working());
    try {
      await this.serial.run(ticket, () => this.take(link, from, claimKey(from, link.name, ticket), message));
      message.ack();
    } catch (error) {
      const isExpected = link.nats.isClosed() || SENDER_AWAY.includes(errorCode(error) ?? "");
      if (!isExpected) log.warn(`A task from ${from} will be tried again`, error);
    } finally {
      release();
    }
  }

  private async take(link: Link, from: string, key: string, message: JsMsg): Promise<void> {
    const claim = await createOrRead<Claim>(link.claims, key, { state: "taken" });
    if (claim.state !== "taken") return;
    let outcome: Claim;
    try {
      const started = await this.start(validate(Task, message.json(), "The task"), from);
      outcome = { state: "started", started: "held" in started ? started : { ...started, prompt: "" } };
    } catch (error) {
      if (this.herd.stopped || SENDER_AWAY.includes(errorCode(error) ?? "")) throw error;
      outcome = { state: "refused", refusal: refusalOf(link.name, error) };
    }
    await this.ports.flush();
    await link.claims.put(key, JSON.stringify(outcome));
  }

  private async start(task: Task, from: string): Promise<Started> {
    const { herd, self } = this;
    const { id, request, variantGroup } = task;
    this.starting.add(id);
    try {
      const earlier = await findStarted(herd, id);
      if (earlier) return earlier;
      if (task.instanceId !== self.host.instanceId) throw new Error("it was meant for an earlier machine of this name");
      const repoPath = await repoAt(herd, await this.checkout(task));
      // A profile that the task asks for in so many words is refused if it is too loose, never changed.
      const own = herd.context.settings.get(repoProfile, repoPath);
      const sandboxProfile = request.sandboxProfile ?? (isLooser(task.sandboxProfile, own) ? own : task.sandboxProfile);
      const images = await this.ports.fetchUploads(from, request.images);
      const here = { ...request, repoPath, sandboxProfile, images, target: undefined };
      return await startSession(herd, here, { id, parentId: null, mayLoosen: false, variantGroup }, task.automation);
    } finally {
      this.starting.delete(id);
    }
  }

  /** Where the project is, once the task's requirements have been probed afresh. */
  private async checkout({ project, request: { requirements = [] } }: Task): Promise<string> {
    const { self } = this;
    const known = self.checkout(project);
    if (requirements.length > 0 || !known || (await self.projects.of(known)) !== project) await self.probe();
    const missing = requirements.filter((it) => !self.profile.capabilities.includes(it));
    if (missing.length > 0) throw capabilitiesMissing(self.host.name, missing);
    const path = self.checkout(project);
    if (!path) throw projectMissing(self.host.name, project);
    return path;
  }
}

function refusalOf(name: string, error: unknown): Refusal {
  const { code, message, details } = toFault(error);
  if (OWN_CODES.includes(code)) return { code, message, details };
  return { code: "remote_rejected", message: `${name} refused the task: ${message}`, details: { remoteCode: code } };
}
