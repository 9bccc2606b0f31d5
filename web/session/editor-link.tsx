import { SquareCode } from "lucide-react";
import type { ReactNode } from "react";
import { isLoopback } from "../../src/base/loopback";
import { useStored } from "../data/cell";
import { Button } from "../ui/button";
import buttons from "../ui/button.module.css";
import { Dialog, DialogActions } from "../ui/dialog";
import { Field, Input, Select } from "../ui/field";
import { Stack } from "../ui/layout";

/** By the scheme of their links. */
const EDITORS: Record<string, string> = { vscode: "VS Code", cursor: "Cursor", windsurf: "Windsurf", zed: "Zed" };

const DEFAULT = { scheme: "vscode", sshHost: isLoopback(location.hostname) ? "" : location.hostname };

function editorUrl({ scheme, sshHost }: typeof DEFAULT, path: string): string {
  const file = path.split("/").map(encodeURIComponent).join("/");
  const host = sshHost.trim();
  if (!host) return `${scheme}://file${file}`;
  return scheme === "zed" ? `zed://ssh/${host}${file}` : `${scheme}://vscode-remote/ssh-remote+${host}${file}`;
}

export function EditorLink({ path }: { path: string }): ReactNode {
  const [editor] = useStored("editor", DEFAULT);
  return (
    <a href={editorUrl(editor, path)} className={`${buttons.button} desktop-only`} data-variant="quiet">
      <SquareCode aria-hidden />
      Open in {EDITORS[editor.scheme]}
    </a>
  );
}

export function EditorDialog({ close }: { close(): void }): ReactNode {
  const [editor, setEditor] = useStored("editor", DEFAULT);
  return (
    <Dialog title="Open worktrees in" onClose={close}>
      <Stack>
        <Field label="Editor">
          <Select value={editor.scheme} onChange={({ target }) => setEditor({ ...editor, scheme: target.value })}>
            {Object.entries(EDITORS).map(([scheme, name]) => (
              <option key={scheme} value={scheme}>
                {name}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="SSH host">
          <Input
            value={editor.sshHost}
            placeholder="Empty if Shepherd runs on this computer"
            onChange={({ target }) => setEditor({ ...editor, sshHost: target.value })}
          />
        </Field>
        <DialogActions>
          <Button variant="primary" onClick={close}>
            Done
          </Button>
        </DialogActions>
      </Stack>
    </Dialog>
  );
}
