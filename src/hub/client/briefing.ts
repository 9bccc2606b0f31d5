// What an agent should hear just now, from local files alone. The hook and the Pi extension both deliver it.
import { appendFileSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isRunning } from "./ancestry";
import { claimsOn, renderWarning } from "./edit-warning";
import { type Asker, type BoxLabel, findBoxes, type KnownClaim, takeWaiting } from "./inbox";
import { attempt, readJson } from "./local-files";
import { findRepoRoot, readLinkState, rootWithin } from "./marker";
import { LINK_REMINDER } from "./prose";
import { renderMessages } from "./render-messages";

export interface Occasion {
  inbox: string;
  cwd: string;
  asker: Asker;
  /** The files that the agent is about to write. */
  edits: string[];
  remindsToLink: boolean;
  takesMail: boolean;
}

export interface Briefing {
  text: string;
  /** Says whether the text reached the agent. If not, it comes again. */
  settle(handed: boolean): void;
}

/** Others' claims on the files, each told once. */
function warnings(box: string, label: BoxLabel, files: string[]): Briefing | undefined {
  const claims = files.length > 0 && isRunning(label.server) ? readJson<KnownClaim[]>(join(box, "claims")) : undefined;
  if (!claims?.length) return undefined;
  const warned = attempt(() => readFileSync(join(box, "warned"), "utf8")) ?? "";
  const found = files.flatMap((file) => {
    // The agent may have moved to another worktree, or be writing outside the repository.
    const root = rootWithin(label.root, dirname(file));
    if (!root) return [];
    const path = relative(root, file);
    return claimsOn(claims, path).filter(({ mark }) => !warned.includes(mark));
  });
  if (found.length === 0) return undefined;
  return {
    text: renderWarning(found),
    settle: (handed) =>
      handed && attempt(() => appendFileSync(join(box, "warned"), found.map(({ mark }) => mark).join(""))),
  };
}

export async function brief(occasion: Occasion): Promise<Briefing> {
  const { inbox, cwd, asker, edits } = occasion;
  const parts: Briefing[] = [];
  const root = occasion.remindsToLink ? findRepoRoot(attempt(() => realpathSync(cwd)) ?? cwd) : null;
  if (root && (await readLinkState(root)).kind === "unanswered")
    parts.push({ text: LINK_REMINDER, settle: () => undefined });

  const labels = findBoxes(inbox, asker);
  const files = edits.map((edit) => resolve(cwd, edit));
  for (const label of labels) {
    attempt(() => writeFileSync(join(inbox, label.box, "active"), "1"));
    parts.push(...[warnings(join(inbox, label.box), label, files) ?? []].flat());
  }
  if (occasion.takesMail) {
    const mail = takeWaiting(labels.map((label) => join(inbox, label.box)));
    if (mail.items.length > 0) parts.push({ text: renderMessages(mail, Date.now()), settle: mail.settle });
  }
  return {
    text: parts.map(({ text }) => text).join("\n\n"),
    settle(handed) {
      for (const part of parts) part.settle(handed);
    },
  };
}
