import { errorMessage } from "../../base/errors";
import { forgeFault } from "../../forge/faults";
import type { JournalAppend, JournalResult } from "../api";
import { dataFault } from "../exit";
import { appendJournalItem, validateJournalItem } from "../journal";
import type { Session } from "../session";

/** A body cannot be written on condition that it is unchanged, so each write is read back. */
const MAX_WRITES = 3;

export function checkJournalItem(item: string): void {
  const valid = validateJournalItem(item);
  if (!valid.ok) throw dataFault(valid.error);
}

export async function appendJournal(
  { forge, numbers }: Session,
  { item, dryRun = false }: JournalAppend,
): Promise<JournalResult> {
  let result: JournalResult | undefined;
  for (let writes = 0; ; writes++) {
    const pr = await forge.readHeader(numbers[0]);
    const { body, mutated, sectionExisted } = appendTo(pr.body, item);
    result ??= { prNumber: pr.number, mutated, sectionExisted, dryRun, previewBody: dryRun ? body : undefined };
    if (dryRun || !mutated) return result;
    if (writes === MAX_WRITES) throw forgeFault("forge_unavailable", "Someone else keeps overwriting the PR's body.");
    await forge.editPr(pr, { body });
  }
}

function appendTo(body: string, item: string): ReturnType<typeof appendJournalItem> {
  try {
    return appendJournalItem(body, item);
  } catch (error) {
    throw dataFault(`${errorMessage(error)} The PR's body was not changed.`);
  }
}
