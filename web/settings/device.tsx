import type { ReactNode } from "react";
import { logOut } from "../app/log-out";
import { useCell } from "../data/cell";
import { useApi } from "../data/use-api";
import { type ThemeChoice, themeChoice } from "../design/theme";
import { Notifications } from "../phone/notifications";
import { Button } from "../ui/button";
import { Section } from "../ui/layout";
import { Segmented } from "../ui/tabs";
import { SettingRow } from "./setting-row";

const THEMES: { value: ThemeChoice; label: string }[] = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export function Device(): ReactNode {
  const version = useApi("GET /api/health", {}).data?.version;
  return (
    <>
      <Section title="Appearance">
        <SettingRow label="Theme" help="Kept in this browser.">
          <Segmented label="Theme" options={THEMES} value={useCell(themeChoice)} onChange={themeChoice.set} />
        </SettingRow>
      </Section>
      <Notifications />
      <Section title="Login">
        <SettingRow
          label={`Shepherd ${version ?? ""} at ${location.host}`}
          help="Agents keep running after you log out."
        >
          <Button onClick={logOut}>Log out</Button>
        </SettingRow>
      </Section>
    </>
  );
}
