import { type ReactNode, useEffect, useState } from "react";
import type { Category, Subscription } from "../../src/herd/notifications/wire";
import { api } from "../data/api";
import { moment } from "../data/format";
import { useApi } from "../data/use-api";
import { SettingRow } from "../settings/setting-row";
import { Button } from "../ui/button";
import { Switch } from "../ui/field";
import { Section } from "../ui/layout";
import { toast, useAttempt } from "../ui/toast";
import { browserSubscription, obstacle, saveSubscription, subscribeBrowser } from "./push";

const CATEGORIES: { id: Category; label: string; help: string }[] = [
  { id: "agent", label: "Agents", help: "A turn ends, or an agent asks, fails or reaches a limit." },
  { id: "reviews", label: "Reviews", help: "A review has a verdict, or needs a person." },
  { id: "ci", label: "Checks and merges", help: "Checks finish, or a merge needs attention." },
];

/** A `Section` of Settings, on the page for this device. */
export function Notifications(): ReactNode {
  const { data, error, reload } = useApi("GET /api/push", {});
  const [own, setOwn] = useState<PushSubscription | null>(null);
  const [busy, attempt] = useAttempt();
  useEffect(() => void browserSubscription().then(setOwn), []);
  const device = data?.subscriptions.find(({ endpoint }) => endpoint === own?.endpoint);
  const change = (work: () => Promise<unknown>): unknown => attempt(work).then(reload);
  const remove = ({ id }: Subscription): Promise<unknown> =>
    api.call("DELETE /api/push/subscriptions/:id", { params: { id } });

  async function toggle(): Promise<void> {
    if (device) {
      await remove(device);
      await own?.unsubscribe();
      return setOwn(null);
    }
    const subscription = await subscribeBrowser(data?.publicKey ?? "");
    await saveSubscription(subscription);
    setOwn(subscription);
  }

  async function test({ id }: Subscription): Promise<void> {
    await api.call("POST /api/push/subscriptions/:id/test", { params: { id } });
    toast("The push service took the test notification.");
  }

  return (
    <Section title="Notifications">
      <SettingRow
        label="Notify this device"
        help={obstacle() ?? "Sent when a session needs you and no window of Shepherd is in view."}
        error={error?.message}
      >
        {device && (
          <Button disabled={busy} onClick={() => change(() => test(device))}>
            Send a test
          </Button>
        )}
        <Switch
          aria-label="Notify this device"
          checked={Boolean(device)}
          disabled={busy || !data || (!device && obstacle() !== null)}
          onChange={() => change(toggle)}
        />
      </SettingRow>
      {device &&
        own &&
        CATEGORIES.map(({ id, label, help }) => {
          const others = device.categories.filter((category) => category !== id);
          const on = others.length < device.categories.length;
          const save = (): unknown => change(() => saveSubscription(own, on ? others : [...others, id]));
          return (
            <SettingRow key={id} label={label} help={help}>
              <Switch aria-label={label} checked={on} disabled={busy} onChange={save} />
            </SettingRow>
          );
        })}
      {data?.subscriptions
        .filter((other) => other !== device)
        .map((other) => (
          <SettingRow key={other.id} label={other.label} help={`Another device, added ${moment(other.createdAt)}.`}>
            <Button disabled={busy} aria-label={`Remove ${other.label}`} onClick={() => change(() => remove(other))}>
              Remove
            </Button>
          </SettingRow>
        ))}
    </Section>
  );
}
