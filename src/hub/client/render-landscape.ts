import { fenceUntrusted } from "../../base/text";
import type { Landscape } from "../wire";
import { claimLine, oneLine, someOf } from "./render-messages";

export interface ChangeLine {
  who: string;
  what: string;
  paths: string[];
}

/** Bytes for each list. With the fixed text they stay under 4 KB, however many agents there are. */
const ROOM = { conflicts: 1200, others: 800, yours: 700, changes: 700 };

function list(heading: string, lines: string[], total: number, room: number): string {
  let left = room;
  const shown = lines.filter((line) => (left -= Buffer.byteLength(line) + 1) >= 0);
  if (shown.length === 0 && lines[0]) shown.push(oneLine(lines[0], room / 3));
  const rest = total - shown.length;
  const count = rest <= 0 ? [] : [shown.length > 0 ? `and ${rest} more` : `${rest}, none in your area`];
  return [heading, ...shown, ...count, ...(total === 0 ? ["none"] : [])].join("\n");
}

/** The claims and changes that concern an agent, and a count of the rest. */
export function renderLandscape(landscape: Landscape, changes: ChangeLine[]): string {
  const { conflicts, activeClaims, yourClaims, changeRecords, totals } = landscape;
  const conflictCount = totals?.conflicts ?? conflicts.length;
  const conflicting = new Set(conflicts.map((claim) => claim.workItemId));
  const others = [
    ...(conflictCount > 0
      ? conflicts.map((claim) => `- ${oneLine(claim.agentName, 70)} [${someOf(claim.pathGlobs, 1)}], a conflict`)
      : []),
    ...activeClaims.filter((claim) => !conflicting.has(claim.workItemId)).map(claimLine),
  ];
  const yours = yourClaims.map(
    (claim) => `- ${claim.workItemId}: ${oneLine(claim.intent, 50)} [${someOf(claim.pathGlobs, 2)}]`,
  );
  const lists = [
    list("CONFLICTS", conflicts.map(claimLine), conflictCount, ROOM.conflicts),
    list("ACTIVE CLAIMS", others, totals?.activeClaims ?? activeClaims.length, ROOM.others),
    list("YOUR ACTIVE CLAIMS", yours, yours.length, ROOM.yours),
  ];
  if (changes.length > 0) {
    const lines = changes.map(
      ({ who, what, paths }) => `- ${oneLine(who, 80)}, ${oneLine(what, 140)} [${someOf(paths, 3)}]`,
    );
    const unlisted = (totals?.changeRecords ?? changeRecords.length) - changeRecords.length;
    lists.push(list("CHANGES IN YOUR AREA", lines, lines.length + unlisted, ROOM.changes));
  }
  const advice =
    conflictCount > 0
      ? "\nBefore you edit where there is a conflict, agree with its holder through `announce`, or work elsewhere."
      : "";
  return fenceUntrusted("Shepherd claims", lists.join("\n\n")) + advice;
}
