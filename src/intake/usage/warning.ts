// The push that says a window is nearly used up.
import { timeText } from "../../base/cli/output";
import type { Stop } from "../../base/feature";
import type { Herd } from "../../herd/herd";
import type { Notifier } from "../../herd/notifications/notifier";
import { WINDOW_LABELS } from "./labels";
import type { Windows } from "./windows";
import { WindowName } from "./wire";

const WARNING_PCT = 80;

/** Tells when a window crosses the mark. One that stays above it, also through a restart, is not told of again. */
export function warnOfLimits(herd: Pick<Herd, "context">, windows: Windows, notifier: Pick<Notifier, "send">): Stop {
  const high = (): Map<string, string> =>
    new Map(
      windows.limits().providers.flatMap((limits) =>
        WindowName.options.flatMap((name) => {
          const { pct = 0, resetAt } = limits[name] ?? {};
          const window = `${limits.provider} ${WINDOW_LABELS[name]}`;
          const line = `${window}: ${Math.floor(pct)}%, resets ${timeText(resetAt)}`;
          return pct >= WARNING_PCT ? [[window, line] as const] : [];
        }),
      ),
    );
  const compose = () =>
    high().size > 0 ? { title: "Usage is high", body: [...high().values()].join("\n"), path: "/usage" } : null;
  let before = high();
  return herd.context.events.on("usage:limits", () => {
    const crossed = high()
      .keys()
      .some((window) => !before.has(window));
    before = high();
    if (crossed) notifier.send({ kind: "usage_limit", category: "agent", sessionId: null, compose });
  });
}
