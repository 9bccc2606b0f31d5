// The radar's conflicts in the HUD: one list, which every row's mark and the board share.
import { GitMergeConflict } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Conflict } from "../../src/herd/coordination/wire";
import type { Session } from "../../src/herd/wire";
import { api } from "../data/api";
import { cell, useCell } from "../data/cell";
import { epoch, onFrame } from "../data/connection";
import { Badge } from "../ui/layout";

const FILES_NAMED = 5;

const conflicts = cell<Conflict[]>([]);
let framesSeen = 0;

onFrame((frame) => {
  if (frame.event !== "conflicts:changed") return;
  framesSeen++;
  conflicts.set(frame.data.conflicts);
});

async function read(): Promise<void> {
  const asked = framesSeen;
  // A failure means a lost connection, after which this is read again.
  const answer = await api.call("GET /api/conflicts").catch(() => null);
  if (answer && asked === framesSeen) conflicts.set(answer);
}

epoch.subscribe(read);
if (epoch.get() > 0) void read();

export function useConflicts(): Conflict[] {
  return useCell(conflicts);
}

export function ConflictMark({ session: { desig } }: { session: Session }): ReactNode {
  const own = useConflicts()
    .filter(({ a, b }) => a === desig || b === desig)
    .map(({ a, b, files }) => ({ other: a === desig ? b : a, files }));
  if (own.length === 0) return null;
  const title = own.map(({ other, files }) => `${other}: ${files.slice(0, FILES_NAMED).join(", ")}`).join("\n");
  return (
    <Link href="/board">
      <Badge tone="attention" title={`Will conflict with\n${title}`}>
        <GitMergeConflict aria-label="Conflicts with" role="img" />
        {own[0]?.other}
        {own.length > 1 && ` +${own.length - 1}`}
      </Badge>
    </Link>
  );
}
