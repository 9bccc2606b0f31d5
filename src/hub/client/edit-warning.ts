// The warning before an edit to a path that someone else holds.
import { fenceUntrusted } from "../../base/text";
import { globsMatch } from "../glob";
import type { KnownClaim } from "./inbox";
import { claimLine, oneLine } from "./render-messages";

const WARNINGS_SHOWN = 5;

export interface Warning {
  /** The same for the same claim and path, so that each is told once. */
  mark: string;
  line: string;
}

export function claimsOn(claims: KnownClaim[], path: string): Warning[] {
  const hasRunOut = ({ expiresAt }: KnownClaim): boolean => expiresAt !== null && Date.parse(expiresAt) < Date.now();
  return claims
    .filter((claim) => !hasRunOut(claim) && globsMatch(claim.pathGlobs, path))
    .map((claim) => ({
      mark: `${claim.workItemId} ${path}\n`,
      line: `${claimLine(claim)} holds ${oneLine(path, 200)}`,
    }));
}

export function renderWarning(found: Warning[]): string {
  const lines = found.slice(0, WARNINGS_SHOWN).map(({ line }) => line);
  if (found.length > lines.length) lines.push(`and ${found.length - lines.length} more`);
  return `[shepherd] Another agent has claimed what you are editing. Agree with it through \`announce\`, or work elsewhere.\n${fenceUntrusted("Shepherd claims", lines.join("\n"))}`;
}
