// The parts that the forms of a held task and of a schedule share.
import { type FormEvent, type ReactNode, useState } from "react";
import { errorMessage } from "../../src/base/errors";
import type { AgentChoice } from "../../src/herd/wire";
import { useApi } from "../data/use-api";
import { AgentPicker, type Choice, settle } from "../task/agent-picker";
import { Button } from "../ui/button";
import { Dialog, DialogActions } from "../ui/dialog";
import { Field } from "../ui/field";
import { Notice, Stack } from "../ui/layout";
import styles from "./usage.module.css";

interface FormProps {
  title: string;
  close(): void;
  save(): Promise<unknown>;
  children: ReactNode;
}

/** It stays open, with what was typed, when the server refuses. */
export function FormDialog({ title, close, save, children }: FormProps): ReactNode {
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);
  async function submit(event: FormEvent): Promise<void> {
    event.preventDefault();
    setBusy(true);
    await save().then(close, (cause: unknown) => setError(errorMessage(cause)));
    setBusy(false);
  }
  return (
    <Dialog title={title} size="large" onClose={close}>
      <form onSubmit={submit}>
        <Stack>
          {children}
          {error && <Notice tone="danger">{error}</Notice>}
          <DialogActions>
            <Button onClick={close}>Cancel</Button>
            <Button type="submit" variant="primary" disabled={busy}>
              Save
            </Button>
          </DialogActions>
        </Stack>
      </form>
    </Dialog>
  );
}

export function PromptField({ value, onChange }: { value: string; onChange(text: string): void }): ReactNode {
  return (
    <Field label="Prompt">
      <textarea
        className={styles.prompt}
        rows={4}
        required
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </Field>
  );
}

/** A choice that is not touched stays as it was, so what was left to the settings still is. */
export function AgentFields({
  value,
  onChange,
}: {
  value: AgentChoice;
  onChange(choice: AgentChoice): void;
}): ReactNode {
  const agents = useApi("GET /api/agents", {}).data ?? [];
  const shown: Choice = {
    agentProvider: value.agentProvider ?? "",
    model: value.model ?? "",
    effort: value.effort ?? "",
  };
  const change = ({ agentProvider, model, effort }: Choice): void =>
    onChange({ agentProvider, model: model || undefined, effort: effort || undefined });
  return (
    <div className={styles.fields}>
      <AgentPicker agents={agents} choice={settle(agents, shown)} onChange={change} />
    </div>
  );
}
