import type { ReactNode } from "react";
import { Page } from "../ui/layout";
import { Backups } from "./backups";
import { Diagnose } from "./diagnose";
import { HeavyChecks } from "./heavy-checks";

export function MachineView(): ReactNode {
  return (
    <Page title="This machine" width="narrow">
      <HeavyChecks />
      <Backups />
      <Diagnose />
    </Page>
  );
}
