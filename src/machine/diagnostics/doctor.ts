// Runs the checks, keeps their last result, and runs a fix.
import type { Context } from "../../base/context";
import { errorMessage, Fault } from "../../base/errors";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import type { Check, Diagnostics } from "../wire";
import type { Finding, Probe } from "./probe";

const FRESH_MS = 60_000;
const REFRESH_MS = 6 * 3600_000;

async function find(probe: Probe): Promise<Finding> {
  try {
    return await probe.find();
  } catch (error) {
    return { state: "warning", reason: "unchecked", hint: `It could not be checked: ${errorMessage(error)}` };
  }
}

function toCheck({ id, label }: Probe, { state, reason, hint, fix }: Finding): Check {
  const fixing = fix && { remediation: fix.remediation, fixActionKey: `diagnostics_fix_${id}` };
  return { id, label, state, hintKey: `diagnostics_hint_${id}_${reason}`, hint, ...fixing };
}

export class Doctor {
  private readonly serial = new Serial();
  private last: Diagnostics | null = null;
  private cancelRefresh: (() => void) | null = null;

  constructor(
    private readonly context: Pick<Context, "clock" | "events">,
    private readonly probes: () => Probe[],
  ) {}

  start(): () => void {
    this.refreshAfter(REFRESH_MS);
    const unsubscribe = this.context.events.subscribe(({ event }) => {
      if (event === "backup:made" || event === "settings:changed") this.last = null;
    });
    return () => {
      unsubscribe();
      this.cancelRefresh?.();
      this.cancelRefresh = null;
    };
  }

  read(refresh: boolean): Promise<Diagnostics> {
    const { clock, events } = this.context;
    return this.serial.run("read", async () => {
      if (this.last && !refresh && clock.now() - this.last.generatedAt < FRESH_MS) return this.last;
      const checks = await Promise.all(this.probes().map(async (probe) => toCheck(probe, await find(probe))));
      const overall =
        (["error", "warning"] as const).find((worst) => checks.some(({ state }) => state === worst)) ?? "ok";
      this.last = { generatedAt: clock.now(), overall, checks };
      events.publish("diagnostics:status", { generatedAt: this.last.generatedAt, overall });
      if (this.cancelRefresh) this.refreshAfter(overall === "error" ? FRESH_MS : REFRESH_MS);
      return this.last;
    });
  }

  /** The check is probed first, so that a fix runs only while it is called for. */
  fix(id: string): Promise<Diagnostics> {
    return this.serial.run("fix", async () => {
      const probes = this.probes();
      const probe = probes.find((candidate) => candidate.id === id);
      const known = probes.map((candidate) => candidate.id).join(", ");
      if (!probe) throw new Fault(409, "unknown_check", `There is no check "${id}". Known: ${known}.`);
      const { fix, hint } = await find(probe);
      if (!fix) throw new Fault(409, "no_fix", `The server has no fix to run for ${id}. ${hint}`);
      await fix.run().catch((cause: unknown) => {
        throw new Fault(502, "fix_failed", errorMessage(cause), { cause });
      });
      return this.read(true);
    });
  }

  private refreshAfter(ms: number): void {
    this.cancelRefresh?.();
    this.cancelRefresh = this.context.clock.after(ms, () => inBackground("Diagnosing", this.read(true)));
  }
}
