// Anonymous usage figures for Aptabase. Every property is a flag or a word from a fixed list.
import { release } from "node:os";
import { builtInProviders } from "../agents/registry";
import type { Context } from "../base/context";
import type { Feature } from "../base/feature";
import { version } from "../base/version";
import { aptabaseHost, aptabaseKey, telemetryConsent } from "./settings";

const SEND_TIMEOUT_MS = 10_000;
const REGIONS = new Map([
  ["EU", "https://eu.aptabase.com"],
  ["US", "https://us.aptabase.com"],
]);

export function telemetryUrl(key: string, host: string, doNotTrack = ""): string | null {
  if (!key || !/^(0|false|)$/i.test(doNotTrack.trim())) return null;
  const base = host || REGIONS.get(key.split("-")[1] ?? "");
  return base ? `${base.replace(/\/+$/, "")}/api/v0/events` : null;
}

export function createTelemetry({ settings, env, events, clock }: Context): Feature<Record<never, never>> {
  const key = settings.get(aptabaseKey);
  const url = telemetryUrl(key, settings.get(aptabaseHost), env.DO_NOT_TRACK);
  // Aptabase's form: epoch seconds, then eight random digits.
  const sessionId = `${Math.floor(clock.now() / 1000)}${String(Math.floor(Math.random() * 1e8)).padStart(8, "0")}`;

  function track(eventName: string, props: Record<string, string | boolean> = {}): void {
    if (!url || settings.get(telemetryConsent) !== "granted") return;
    const systemProps = {
      isDebug: false,
      osName: process.platform,
      osVersion: /^\d+\.\d+/.exec(release())?.[0],
      locale: Intl.DateTimeFormat().resolvedOptions().locale,
      engineName: "bun",
      engineVersion: Bun.version,
      appVersion: version,
      sdkVersion: `shepherd@${version}`,
    };
    const timestamp = new Date(clock.now()).toISOString();
    fetch(url, {
      method: "POST",
      headers: { "App-Key": key, "content-type": "application/json" },
      body: JSON.stringify([{ timestamp, sessionId, eventName, systemProps, props: { ...props, arch: process.arch } }]),
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
      // A lost figure is not worth the operator's attention.
    }).catch(() => {});
  }

  return {
    routes: {},
    reported: { telemetryAvailable: url !== null },
    async start() {
      track("app_launched");
      return events.subscribe(({ event, data }) => {
        if (event === "settings:changed" && data.keys.includes(telemetryConsent.key)) track("consent_granted");
        else if (event === "mergetrain:landed") track("train_landed");
        else if (event === "session:new") {
          track("session_created", {
            agentProvider: builtInProviders.has(data.agentProvider) ? data.agentProvider : "other",
            sandbox: data.sandboxProfile,
            planGate: data.planPhase !== null,
            drained: data.auto,
            epic: data.epicParent !== null,
          });
        }
      });
    },
  };
}
