import { type ReactNode, useEffect, useState } from "react";
import { useCell } from "../data/cell";
import { epoch, onFrame } from "../data/connection";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { InlineText } from "../ui/inline-text";

/** More than the widest row shows. */
const SHOWN_CHARS = 240;

/** Rows come and go as the list is scrolled, filtered and left, and need not ask again each time. */
const known = new Map<string, string>();
epoch.subscribe(() => known.clear());
onFrame((frame) => {
  // Any change of phase, since an interrupted turn has words but no end.
  const turned = frame.event === "session:changed" && "phase" in frame.data.changes;
  if (turned || frame.event === "session:turn-ended" || frame.event === "session:archived") known.delete(frame.data.id);
});

/** How the agent's last message begins, which is mostly enough to decide whether to open it. */
export function LastWords({ id }: { id: string }): ReactNode {
  const snapshot = useCell(epoch);
  const [kept, setKept] = useState(() => ({ at: snapshot, line: known.get(id) }));
  const cached = kept.at === snapshot ? kept.line : undefined;
  const { data, reload } = useApi(
    "GET /api/sessions/:id/messages",
    cached === undefined ? { params: { id }, query: { limit: 1 } } : null,
  );
  useServerEvent("session:turn-ended", (ended) => {
    if (ended.id !== id) return;
    setKept({ at: 0, line: undefined });
    reload();
  });
  const read = data && (data.messages[0]?.text.trim().split("\n", 1)[0] ?? "").slice(0, SHOWN_CHARS);
  useEffect(() => {
    if (data && read !== undefined) known.set(id, read);
  }, [id, data, read]);
  return <InlineText text={read ?? cached ?? ""} />;
}
