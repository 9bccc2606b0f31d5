import { type ReactNode, useState } from "react";
import { errorMessage } from "../../src/base/errors";
import { Button } from "../ui/button";
import { Dialog, DialogActions } from "../ui/dialog";
import { Notice, Stack } from "../ui/layout";

interface FormDialogProps {
  title: string;
  /** The verb on the button. */
  action: string;
  submit(field: (name: string) => string): Promise<unknown>;
  close(): void;
  children: ReactNode;
}

/** A refusal is shown in place, so that nothing typed is lost. */
export function FormDialog({ title, action, submit, close, children }: FormDialogProps): ReactNode {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  return (
    <Dialog title={title} onClose={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          setState({ busy: true });
          submit((name) => String(form.get(name) ?? "")).then(close, (error) =>
            setState({ error: errorMessage(error) }),
          );
        }}
      >
        <Stack>
          {children}
          {state.error && <Notice tone="danger">{state.error}</Notice>}
          <DialogActions>
            <Button onClick={close}>Cancel</Button>
            <Button type="submit" variant="primary" disabled={state.busy}>
              {action}
            </Button>
          </DialogActions>
        </Stack>
      </form>
    </Dialog>
  );
}
