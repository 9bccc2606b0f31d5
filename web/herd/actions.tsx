// What the operator can do to sessions. Each action reports its own failure.
import { Archive, ArchiveRestore, Columns2, Copy, Pencil, Play, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { errorMessage } from "../../src/base/errors";
import type { Session, Steer } from "../../src/herd/wire";
import { api } from "../data/api";
import { plural, sessionPath } from "../data/format";
import { Button } from "../ui/button";
import { copyText } from "../ui/clipboard";
import { confirm, Dialog, DialogActions, openDialog } from "../ui/dialog";
import { Field, Input } from "../ui/field";
import { Notice, Stack } from "../ui/layout";
import type { MenuItem } from "../ui/menu";
import { attempt, toast } from "../ui/toast";

type Named = Pick<Session, "id" | "desig">;

export async function archiveSession({ id, desig, phase, terminal }: Session): Promise<void> {
  const text = terminal
    ? "This ends the shell and all that runs in it."
    : "Its agent is in the middle of a turn, and will be stopped. The work so far is saved and can be restored.";
  const interrupts = terminal || phase === "working";
  if (interrupts && !(await confirm({ title: `Archive ${desig}?`, text, action: "Archive" }))) return;
  if (!(await attempt(() => api.call("DELETE /api/sessions/:id", { params: { id } })))) return;
  const action = terminal ? undefined : { title: "Undo", run: () => restoreSession({ id, desig }) };
  toast(`Archived ${desig}.`, { action });
}

export async function restoreSession({ id, desig }: Named): Promise<void> {
  if (!(await attempt(() => api.call("POST /api/sessions/:id/restore", { params: { id } })))) return;
  toast(`Restored ${desig}.`, { action: { title: "Open", run: () => navigate(sessionPath({ desig })) } });
}

export function interruptSession({ id }: Named): Promise<unknown> {
  return attempt(() => api.call("POST /api/sessions/:id/interrupt", { params: { id } }));
}

export function resumeSession({ id }: Named): Promise<unknown> {
  return attempt(() => api.call("POST /api/sessions/:id/resume", { params: { id }, body: {} }));
}

/** It goes as the operator's, so what another agent or the automation wrote is marked as no command. */
export function resendSteer({ id, sessionId, source, text }: Steer): Promise<unknown> {
  const command = source === "operator" || source === "task" ? undefined : false;
  return api.call("POST /api/sessions/:id/reply", {
    params: { id: sessionId },
    body: { text, command },
    headers: { "idempotency-key": `resend:${id}` },
  });
}

export function retrySessions(ids: string[]): Promise<unknown> {
  return attempt(() => api.call("POST /api/retry", { body: { ids } }));
}

export async function haltAll(): Promise<void> {
  const text = "Every working agent is interrupted, and its steers wait. No work is lost, and each can be continued.";
  if (!(await confirm({ title: "Halt all agents?", text, action: "Halt all", danger: true }))) return;
  const outcome = await attempt(() => api.call("POST /api/halt"));
  if (outcome) toast(outcome.halted > 0 ? `Halted ${plural(outcome.halted, "agent")}.` : "No agent was working.");
}

export async function reviveAll(): Promise<void> {
  const outcome = await attempt(() => api.call("POST /api/revive"));
  if (!outcome) return;
  const [first] = outcome.failed;
  const revived = `Revived ${plural(outcome.revived, "session")}.`;
  toast(first ? `${revived} ${outcome.failed.length} failed: ${first.error}` : revived, { failed: Boolean(first) });
}

function RenameDialog({ session, close }: { session: Session; close(): void }): ReactNode {
  const [error, setError] = useState<string>();
  async function rename(form: FormData): Promise<void> {
    const body = { name: String(form.get("name")) };
    await api
      .call("POST /api/sessions/:id/rename", { params: { id: session.id }, body })
      .then(close, (cause: unknown) => setError(errorMessage(cause)));
  }
  return (
    <Dialog title={`Rename ${session.desig}`} onClose={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void rename(new FormData(event.currentTarget));
        }}
      >
        <Stack>
          <Field label="Name">
            <Input name="name" defaultValue={session.name} required data-autofocus onFocus={(e) => e.target.select()} />
          </Field>
          {error && <Notice tone="danger">{error}</Notice>}
          <DialogActions>
            <Button type="submit" variant="primary">
              Rename
            </Button>
          </DialogActions>
        </Stack>
      </form>
    </Dialog>
  );
}

/** The actions that apply to a session now, for its menu and for the palette. */
export function sessionActions(session: Session): MenuItem[] {
  const { branch, variantGroup, terminal } = session;
  if (session.status === "archived") {
    return terminal ? [] : [{ title: "Restore", icon: ArchiveRestore, run: () => restoreSession(session) }];
  }
  const gone = session.liveness === "husk" || session.liveness === "stranded";
  const rename = (): void => openDialog((close) => <RenameDialog session={session} close={close} />);
  const items: (MenuItem | false)[] = [
    session.phase === "working" && { title: "Interrupt", icon: Square, run: () => interruptSession(session) },
    gone && { title: "Resume", icon: Play, run: () => resumeSession(session) },
    variantGroup !== null && {
      title: "Compare variants",
      icon: Columns2,
      run: () => navigate(`/compare/${variantGroup}`),
    },
    { title: "Rename…", icon: Pencil, run: rename },
    branch !== null && { title: "Copy branch name", icon: Copy, run: () => copyText(branch, "the branch name") },
    { title: "Archive", icon: Archive, run: () => archiveSession(session) },
  ];
  return items.filter((item) => item !== false);
}
