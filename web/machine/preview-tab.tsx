import { ExternalLink, Play, RotateCw, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Preview } from "../../src/machine/wire";
import { api } from "../data/api";
import { useCell } from "../data/cell";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import type { SessionProps } from "../session/props";
import { Button, IconButton } from "../ui/button";
import { Badge, EmptyState, Notice } from "../ui/layout";
import { toast, useAttempt } from "../ui/toast";
import { openInTab, previews, previewUrl } from "./live";
import styles from "./machine.module.css";

/** All that an app needs, but for navigating the HUD away. */
const FRAME_RIGHTS = "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads";

export function PreviewTab({ session }: SessionProps): ReactNode {
  const all = useCell(previews);
  const preview = all?.[session.id];
  if (!all) return null;
  return preview ? <Running session={session} preview={preview} /> : <Absent session={session} />;
}

function Running({ session: { id, name }, preview }: SessionProps & { preview: Preview }): ReactNode {
  const [loads, setLoads] = useState(0);
  const [busy, run] = useAttempt();
  const url = previewUrl(preview);
  const stop = (): unknown => run(() => api.call("POST /api/sessions/:id/preview/stop", { params: { id } }));
  return (
    <div className={styles.preview}>
      <div className={styles.address}>
        <code className="truncate">{url ?? `Port ${preview.previewPort}`}</code>
        {preview.serve === "failed" && <Badge tone="attention">Not on the tailnet</Badge>}
        {url && <IconButton icon={RotateCw} label="Reload the preview" onClick={() => setLoads(loads + 1)} />}
        {url && <IconButton icon={ExternalLink} label="Open in a new tab" onClick={() => openInTab(url)} />}
        <Button icon={Square} disabled={busy} onClick={stop}>
          Stop server
        </Button>
      </div>
      {url ? (
        <iframe key={`${loads} ${preview.devPort}`} src={url} title={`Preview of ${name}`} sandbox={FRAME_RIGHTS} />
      ) : (
        <EmptyState title="This device cannot reach the preview">
          It listens only on the server's own machine. Connect both with Tailscale, or forward the HUD's port and port{" "}
          {preview.previewPort} over SSH.
        </EmptyState>
      )}
    </div>
  );
}

function Absent({ session: { id } }: SessionProps): ReactNode {
  const { data, reload } = useApi("GET /api/sessions/:id/preview", { params: { id } });
  const [busy, run] = useAttempt();
  useServerEvent("session:timeline", (event) => event.id === id && event.kind.startsWith("preview-") && reload());

  async function start(): Promise<void> {
    const answer = await run(() => api.call("POST /api/sessions/:id/preview/start", { params: { id } }));
    if (answer?.by === "agent") toast("Asked the agent to start the dev server.");
    reload();
  }

  const button = (
    <Button variant="primary" icon={Play} disabled={busy} onClick={start}>
      Start preview
    </Button>
  );
  return (
    <div className={styles.absent}>
      {data?.trouble && <Notice tone="attention">{data.trouble}</Notice>}
      {data?.commandRuns ? (
        <EmptyState title="Waiting for the dev server" action={<Button onClick={reload}>Refresh its output</Button>}>
          The repository's command runs. The app appears here once a port answers.
        </EmptyState>
      ) : (
        <EmptyState title="No dev server runs" action={button}>
          One that the agent starts appears here by itself. Start preview runs the repository's command, or asks the
          agent.
        </EmptyState>
      )}
      {data?.log && <pre className={styles.log}>{data.log}</pre>}
    </div>
  );
}
