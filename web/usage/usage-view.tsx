import type { ReactNode } from "react";
import { Page } from "../ui/layout";
import { HeldTasks } from "./held-tasks";
import { TokenCharts } from "./token-charts";
import { WindowCharts } from "./window-charts";

export function UsageView(): ReactNode {
  return (
    <Page title="Usage">
      <HeldTasks />
      <WindowCharts />
      <TokenCharts />
    </Page>
  );
}
