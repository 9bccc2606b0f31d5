import type { ReactNode } from "react";
import { useParams } from "wouter";
import { Page } from "../ui/layout";
import { Tabs } from "../ui/tabs";
import { Access } from "./access";
import { Device } from "./device";
import { RepoSettings, ServerSettings } from "./generated";
import styles from "./settings.module.css";

const PAGES = [
  { tab: "server", label: "Server", Body: ServerSettings },
  { tab: "repository", label: "Repository", Body: RepoSettings },
  { tab: "access", label: "Access", Body: Access },
  { tab: "device", label: "This device", Body: Device },
] as const;

export function SettingsView(): ReactNode {
  const params = useParams<{ tab?: string }>();
  const page = PAGES.find(({ tab }) => tab === params.tab) ?? PAGES[0];
  const tabs = PAGES.map(({ tab, label }) => ({ href: `/settings/${tab}`, label, current: tab === page.tab }));
  return (
    <Page title="Settings" width="narrow">
      <div className={styles.tabs}>
        <Tabs label="Settings" tabs={tabs} />
      </div>
      <div className={styles.body}>
        <page.Body />
      </div>
    </Page>
  );
}
