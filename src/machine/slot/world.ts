// The real processes, memory and sessions behind the queue.
import { fenceUntrusted } from "../../base/text";
import type { Herd } from "../../herd/herd";
import { cancelSteer } from "../../herd/outbox/actions";
import { addSteer, findSteer } from "../../herd/outbox/steers";
import { type ProcessRow, processTable } from "../../terminal/process-table";
import { heavySlots } from "../settings";
import { JOB_VARIABLE } from "./heavy";
import type { Job } from "./jobs";
import { defaultSlots, memoryBrake } from "./memory";
import type { World } from "./queue";

export function slotWorld(herd: Herd): World {
  /** While one known process of a job runs, the others need not be looked for. */
  const witnesses = new WeakMap<Job, ProcessRow>();
  return {
    slots: herd.context.settings.get(heavySlots) ?? defaultSlots(),
    isPressed: memoryBrake(herd.context.clock),

    async isCarried(job) {
      const known = witnesses.get(job);
      if (known && (await processTable.read(known.pid))?.started === known.started) return true;
      const rows = (await processTable.list()).filter(({ pid }) => pid !== process.pid);
      // macOS hides the environment of its own programs, so there the command tells which process it is.
      const leader =
        job.state === "running" && rows.find(({ pid }) => pid === job.pgid && process.platform !== "linux");
      const found = leader || (await processTable.marked(rows, `${JOB_VARIABLE}=${job.id}`))[0];
      if (found) witnesses.set(job, found);
      return found !== undefined;
    },

    async canWait({ sessionId, steerId }) {
      const session = herd.findLive(sessionId ?? "");
      // A terminal that cannot be reached just now may well be there.
      if (!session || !(session.agent || session.frozen || session.host === "unknown")) return false;
      const steer = steerId ? await findSteer(herd, session.id, steerId) : null;
      return steer?.state !== "failed" && steer?.state !== "cancelled";
    },

    async offer({ id, sessionId, command }) {
      const text = `The heavy-check slot is yours for the next 5 minutes. Run the check that had to wait:\n${fenceUntrusted("your command", command)}`;
      return (await addSteer(herd, herd.active(sessionId ?? ""), { text, source: "heavy-slot", dedupeKey: id })).id;
    },

    withdraw({ sessionId, steerId }) {
      const session = herd.findLive(sessionId ?? "");
      const isUntyped = session?.pending.some(({ id, attempt }) => id === steerId && !attempt);
      // If it is typed after all, the agent learns the truth from its next command.
      if (session && steerId && isUntyped) cancelSteer(herd, session, steerId).catch(() => null);
    },
  };
}
