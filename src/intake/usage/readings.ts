// Takes the figures of the windows from the sessions' agents, as they report them.
import { existsSync } from "node:fs";
import { statusFile } from "../../agents/launch";
import type { Stop } from "../../base/feature";
import { inBackground, log } from "../../base/log";
import { Serial } from "../../base/serial";
import { watchChanges } from "../../base/watch";
import type { Herd } from "../../herd/herd";
import type { LiveSession } from "../../herd/sessions/live";
import type { Windows } from "./windows";
import { WindowName } from "./wire";

export async function followReadings(herd: Herd, windows: Windows): Promise<Stop> {
  /** An agent repeats its last figures for hours. Only a change comes from a new answer of its provider. */
  const reported = new WeakMap<LiveSession, Partial<Record<WindowName, string>>>();
  const queued = new Set<LiveSession>();
  const serial = new Serial();

  async function read(session: LiveSession, mayBeOld: boolean): Promise<void> {
    queued.delete(session);
    const { provider, transcript } = session;
    const report = await provider?.readUsage?.(herd.path(session.id, "launch"), transcript);
    if (!provider || !report) return;
    for (const name of WindowName.options) {
      const window = report[name];
      const figures = JSON.stringify(window);
      if (!window || reported.get(session)?.[name] === figures) continue;
      await windows.record({ provider: provider.id, name, at: report.at, ...window }, mayBeOld);
      reported.set(session, { ...reported.get(session), [name]: figures });
    }
  }

  function look(session: LiveSession, mayBeOld = false): Promise<void> {
    if (queued.has(session)) return Promise.resolve();
    queued.add(session);
    return serial
      .run(session.id, () => read(session, mayBeOld))
      .catch((error) => log.warn("Reading usage failed", error));
  }

  function follow(session: LiveSession): void {
    const path = statusFile(herd.path(session.id, "launch"));
    if (session.owns("status") || !existsSync(path)) return;
    try {
      session.own(
        "status",
        watchChanges(path, () => void look(session)),
      );
    } catch (error) {
      log.warn("A status line cannot be watched, so usage is read with each message only", error);
    }
  }

  herd.live.forEach(follow);
  await Promise.all(herd.live.values().map((session) => look(session, true)));
  const release = herd.context.events.subscribe(({ event, data }) => {
    const isLaunch = event === "session:new" || (event === "session:changed" && "terminalId" in data.changes);
    if (!isLaunch && event !== "session:messages") return;
    const session = herd.findLive(data.id);
    if (!session) return;
    follow(session);
    inBackground("Reading usage", look(session, event === "session:new"));
  });
  return async () => {
    release();
    for (const session of herd.live.values()) session.own("status", null);
    await serial.idle();
  };
}
