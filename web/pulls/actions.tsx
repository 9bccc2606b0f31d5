// The buttons that act on a session's pull request, for its tab and for Needs you.
import { GitMerge, GitPullRequest } from "lucide-react";
import { type ReactNode, useState } from "react";
import { errorMessage } from "../../src/base/errors";
import type { GitState, MergeOptions } from "../../src/delivery/pulls/wire";
import type { Session } from "../../src/herd/wire";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { Dialog, DialogActions, openDialog } from "../ui/dialog";
import { Field, Select, Switch } from "../ui/field";
import { Notice, Stack } from "../ui/layout";
import { toast, useAttempt } from "../ui/toast";
import styles from "./pulls.module.css";

export function Act({
  title,
  run,
  ...look
}: { title: string; run(): Promise<unknown> } & Pick<Parameters<typeof Button>[0], "icon" | "variant">): ReactNode {
  const [busy, attempt] = useAttempt();
  return (
    <Button {...look} disabled={busy} data-choice onClick={(event) => event.detail <= 1 && attempt(run)}>
      {title}
    </Button>
  );
}

export function OpenButton({ id, title, primary }: { id: string; title: string; primary?: boolean }): ReactNode {
  const open = (): Promise<unknown> => api.call("POST /api/sessions/:id/git/pr", { params: { id }, body: {} });
  return <Act title={title} icon={GitPullRequest} variant={primary ? "primary" : "default"} run={open} />;
}

export function ReviewButton({ id, title }: { id: string; title: string }): ReactNode {
  async function review(): Promise<void> {
    const { reason } = await api.call("POST /api/sessions/:id/review-pr", { params: { id } });
    if (reason) toast(reason, { failed: true });
  }
  return <Act title={title} run={review} />;
}

export function OverruleButton({ id, headSha }: { id: string; headSha: string }): ReactNode {
  const overrule = (): Promise<unknown> =>
    api.call("POST /api/sessions/:id/review-pr/dismiss", { params: { id }, body: { headSha } });
  return <Act title="Overrule" run={overrule} />;
}

export function StepsDoneButton({ id }: { id: string }): ReactNode {
  return (
    <Act title="Steps are done" run={() => api.call("POST /api/sessions/:id/ack-manual-steps", { params: { id } })} />
  );
}

export function MergeButton({
  session,
  pr,
  primary,
}: {
  session: Session;
  pr: GitState;
  primary?: boolean;
}): ReactNode {
  const ask = (): void => openDialog((close) => <MergeDialog session={session} pr={pr} close={close} />);
  return (
    <Button icon={GitMerge} variant={primary ? "primary" : "default"} data-choice onClick={ask}>
      {pr.mergeGate ? "Take over and merge…" : "Merge…"}
    </Button>
  );
}

/** It keeps the PR as it was when it opened, so that only the head that was looked at is merged. */
function MergeDialog({ session, pr, close }: { session: Session; pr: GitState; close(): void }): ReactNode {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const { headSha, baseRefName, mergeGate: gate } = pr;
  const warnings = pr.blockers.filter(({ code }) => code !== "feedback").map(({ reason }) => reason);
  if (gate) warnings.unshift(`It is for ${gate.handoffWho} to ${gate.handoff === "reviewer" ? "review" : "merge"}.`);
  async function merge(form: FormData): Promise<void> {
    const method = (form.get("method") || undefined) as MergeOptions["method"];
    const confirm = gate ? { ...gate, headSha, baseRefName } : undefined;
    const body = { method, deleteBranch: form.has("deleteBranch"), headSha, confirm };
    setState({ busy: true });
    try {
      await api.call("POST /api/sessions/:id/git/merge", { params: { id: session.id }, body });
      close();
      toast(`Merged #${pr.number} into ${baseRefName}.`);
    } catch (error) {
      setState({ error: errorMessage(error) });
    }
  }
  return (
    <Dialog title={`Merge #${pr.number} into ${baseRefName}?`} onClose={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void merge(new FormData(event.currentTarget));
        }}
      >
        <Stack>
          <p className={styles.words}>
            {pr.title} <span className="mono faint">{headSha.slice(0, 8)}</span>
          </p>
          {warnings.length > 0 && <Notice tone="attention">{warnings.join(" ")}</Notice>}
          <Field label="Method">
            <Select name="method">
              <option value="">The usual one</option>
              <option value="squash">Squash</option>
              <option value="merge">Merge commit</option>
              <option value="rebase">Rebase</option>
            </Select>
          </Field>
          <label className={styles.toggle}>
            <Switch name="deleteBranch" defaultChecked /> Delete the branch afterwards
          </label>
          {state.error && <Notice tone="danger">{state.error}</Notice>}
          <DialogActions>
            <Button onClick={close}>Cancel</Button>
            <Button type="submit" variant="primary" disabled={state.busy} data-autofocus>
              Merge
            </Button>
          </DialogActions>
        </Stack>
      </form>
    </Dialog>
  );
}
