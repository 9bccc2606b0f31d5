// The calls that the library and the MCP server share. Each checks all of its input before it does anything.
import { resolve } from "node:path";
import { z } from "zod";
import { systemClock } from "../base/clock";
import { errorMessage } from "../base/errors";
import { stripControls } from "../base/text";
import { validate } from "../base/validate";
import type { Operation, OperationResult, PatchesResult, PrReference, PrShepherdOptions } from "./api";
import { fileSelectors, markFilesViewed } from "./apply/files";
import { appendJournal, checkJournalItem } from "./apply/journal";
import { applyReview, reviewMutations } from "./apply/review";
import { usageFault } from "./exit";
import { iterate, type Report } from "./iterate";
import { type Host, openSession, readReference, type Session } from "./session";
import { buildPatches, checkSuggestionRequests } from "./suggestions/build";

/** The input was refused, and nothing was done. */
export class PrShepherdValidationError extends Error {
  override name = "PrShepherdValidationError";
}

/** An operation failed after those before it had been done. */
export class PartialApplyError extends Error {
  override name = "PartialApplyError";

  constructor(
    readonly failedIndex: number,
    readonly completed: OperationResult[],
    cause: unknown,
  ) {
    super(`Operation ${failedIndex} failed: ${errorMessage(cause)}`, { cause });
  }
}

const reference = z.union([z.string(), z.number()]).describe("A pull request's URL, or owner/repo#N");
const strings = z.array(z.string()).optional();
const seconds = z.number().nonnegative().optional();
const suggestion = {
  threadId: z.string(),
  message: z.string().describe("The commit's subject"),
  description: z.string().optional(),
};

export const INPUTS = {
  iterate: z.strictObject({
    pr: reference.optional(),
    prs: z.array(reference).min(1).optional().describe("Several PRs of one repository, to summarize"),
    stack: reference.optional().describe("Any PR of a native stack, to summarize the stack"),
    readyDelaySeconds: seconds,
    stallTimeoutSeconds: seconds.describe("0 turns the stall guard off"),
    noAutoMarkReady: z.boolean().optional(),
    merge: z.boolean().optional().describe("Answer MERGE, with a head-pinned command, once ready"),
    noAutoCancelActionable: z.boolean().optional().describe("Ignored"),
    neverCancelRuns: strings.describe("Ignored"),
  }),
  apply: z.strictObject({
    pr: reference.optional(),
    operations: z
      .array(
        z.discriminatedUnion("type", [
          z.strictObject({
            type: z.literal("review_mutations"),
            replyThreadIds: strings,
            resolveThreadIds: strings,
            minimizeCommentIds: strings,
            dismissReviewIds: strings,
            message: z.string().optional().describe("The reply, and the reason for dismissing"),
            requireSha: z.string().optional().describe("Write nothing unless this becomes the PR's head"),
          }),
          z.strictObject({
            type: z.literal("mark_files_viewed"),
            files: strings,
            tests: z.boolean().optional(),
            matchPatterns: strings,
          }),
          z.strictObject({
            type: z.literal("append_journal"),
            item: z.string().describe('One Markdown list item, starting with "- "'),
            dryRun: z.boolean().optional(),
          }),
        ]),
      )
      .min(1),
  }),
  patches: z.strictObject({ pr: reference.optional(), suggestions: z.array(z.strictObject(suggestion)).min(1) }),
  patch: z.strictObject({ pr: reference.optional(), ...suggestion }),
};

export class Calls {
  private readonly host: Host;

  /** An MCP server's working directory says little about which PR is meant, so there it must be `qualified`. */
  constructor(
    { cwd = ".", env = process.env }: PrShepherdOptions,
    private readonly qualified: boolean,
  ) {
    const warn = (message: string): void => console.error(`pr-shepherd: ${stripControls(message)}`);
    this.host = { cwd: resolve(cwd), env, clock: systemClock, warn };
  }

  async iterate(input: unknown): Promise<Report> {
    const { references, mode, options } = checked(() => {
      const { pr, prs, stack, ...rest } = validate(INPUTS.iterate, input, "iterate");
      const given = [pr, prs, stack].filter((it) => it !== undefined);
      if (given.length > 1) throw usageFault("Give only one of pr, prs and stack.");
      const kind = prs ? "set" : stack === undefined ? "pr" : "stack";
      return { references: this.references(given.flat()), mode: kind, options: rest } as const;
    });
    return iterate(await openSession(this.host, references), mode, options);
  }

  async apply(input: unknown): Promise<{ operations: OperationResult[] }> {
    const { references, operations } = checked(() => {
      const { pr, operations: all } = validate(INPUTS.apply, input, "apply");
      for (const operation of all) checkOperation(operation);
      return { references: this.references([pr]), operations: all };
    });
    const session = await openSession(this.host, references);
    const completed: OperationResult[] = [];
    for (const [index, operation] of operations.entries()) {
      try {
        completed.push(await runOperation(session, operation));
      } catch (error) {
        throw index === 0 ? error : new PartialApplyError(index, completed, error);
      }
    }
    return { operations: completed };
  }

  async patches(input: unknown): Promise<PatchesResult> {
    const { references, suggestions } = checked(() => {
      const parsed = validate(INPUTS.patches, input, "build_suggestion_patches");
      checkSuggestionRequests(parsed.suggestions);
      return { ...parsed, references: this.references([parsed.pr]) };
    });
    return buildPatches(await openSession(this.host, references), suggestions);
  }

  async patch(input: unknown): Promise<PatchesResult> {
    const { pr, ...one } = checked(() => validate(INPUTS.patch, input, "build_suggestion_patch"));
    return this.patches({ pr, suggestions: [one] });
  }

  private references(given: (PrReference | undefined)[]): PrReference[] {
    const references = given.filter((it) => it !== undefined);
    const bare = references.map(readReference).some(({ repo }) => !repo);
    if (this.qualified && (bare || references.length === 0))
      throw usageFault("Name the PR by its URL or as owner/repo#N.");
    return references;
  }
}

function checked<T>(check: () => T): T {
  try {
    return check();
  } catch (cause) {
    throw new PrShepherdValidationError(errorMessage(cause), { cause });
  }
}

function checkOperation(operation: Operation): void {
  if (operation.type === "review_mutations") reviewMutations(operation);
  else if (operation.type === "mark_files_viewed") fileSelectors(operation);
  else checkJournalItem(operation.item);
}

async function runOperation(session: Session, operation: Operation): Promise<OperationResult> {
  const { type } = operation;
  if (type === "review_mutations") return { type, result: await applyReview(session, operation) };
  if (type === "mark_files_viewed") return { type, result: await markFilesViewed(session, operation) };
  return { type, result: await appendJournal(session, operation) };
}
