import { type ReactNode, useEffect, useState } from "react";
import { errorMessage } from "../../../src/base/errors";
import { api } from "../../data/api";
import { Button } from "../../ui/button";
import { EmptyState } from "../../ui/layout";
import type { SessionProps } from "../props";
import { TerminalPane } from "./terminal-pane";

/** The shell lives on between visits. A visit starts a new one if it has exited. */
export function ShellTab({ session: { id } }: SessionProps): ReactNode {
  const [outcome, setOutcome] = useState<{ error?: string }>();
  useEffect(() => {
    if (outcome) return;
    api.call("POST /api/sessions/:id/shell", { params: { id } }).then(
      () => setOutcome({}),
      (error: unknown) => setOutcome({ error: errorMessage(error) }),
    );
  }, [id, outcome]);
  if (!outcome?.error) return outcome && <TerminalPane id={id} shell />;
  return (
    <EmptyState
      title="The shell did not start"
      action={<Button onClick={() => setOutcome(undefined)}>Try again</Button>}
    >
      {outcome.error}
    </EmptyState>
  );
}
