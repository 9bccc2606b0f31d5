// What each command does. Each checks its arguments before it reads anything, and returns its exit code.
import type { MergeMethod } from "../../forge/types";
import { PrWatcher } from "../../forge/watcher";
import type { FilesResult, ReviewMutations, ReviewResult, SuggestionRequest } from "../api";
import { fileSelectors, markFilesViewed } from "../apply/files";
import { applyReview, checkSha, reviewMutations } from "../apply/review";
import type { TickOptions } from "../engine/input";
import { EXIT, resultExit, usageFault } from "../exit";
import { iterate, type Report } from "../iterate";
import { type CleanVariant, clean } from "../local/clean";
import { StateDir } from "../local/state";
import { filesResultText, journalResultText, patchesText, reviewResultText } from "../output/effects";
import { toJson } from "../output/json";
import { renderText } from "../output/text";
import { poll } from "../poll";
import { quotaBand } from "../quota";
import { openSession } from "../session";
import { buildPatches, checkSuggestionRequests, flatten } from "../suggestions/build";
import { processHost, readInput } from "./io";
import { writeOut } from "./stdout";

/** Those that were given. Durations are in seconds. */
export interface Flags extends ReviewMutations {
  format?: "text" | "json";
  readyDelay?: number;
  stallTimeout?: number;
  merge?: boolean;
  autoMarkReady?: boolean;
  verbose?: boolean;
  stack?: string;
  interval?: number;
  timeout?: number;
  debounce?: number;
  untilTerminal?: boolean;
  quietStatus?: boolean;
  tests?: boolean;
  match?: string[];
  file?: string;
  bodyFile?: string;
  dryRun?: boolean;
  method?: MergeMethod;
  suggestions?: Partial<SuggestionRequest>[];
}

const LOOKS_LIKE_PR = /^#?\d+$|^[^/]+\/[^/]+#\d+$|^https?:\/\//;

function answer(flags: Flags, json: object, text: string, code = 0): number {
  writeOut(`${flags.format === "json" ? JSON.stringify(json) : text}\n`);
  return code;
}

function batchExit({ rateLimit, errors }: ReviewResult | FilesResult): number {
  return rateLimit ? EXIT.retry : errors.length > 0 ? EXIT.unavailable : 0;
}

function tickOptions({ readyDelay, stallTimeout, merge, autoMarkReady, verbose }: Flags): TickOptions {
  const noAutoMarkReady = autoMarkReady === false;
  return { readyDelaySeconds: readyDelay, stallTimeoutSeconds: stallTimeout, merge, noAutoMarkReady, verbose };
}

function deliver({ result, delivered }: Report, { format, verbose }: Flags): number {
  writeOut(`${format === "json" ? JSON.stringify(toJson(result, verbose)) : renderText(result, verbose)}\n`);
  delivered();
  return resultExit(result);
}

export async function iterateCommand(args: string[], flags: Flags): Promise<number> {
  return deliver(await iterate(await openSession(processHost(), args), "pr", tickOptions(flags)), flags);
}

export async function pollCommand(args: string[], flags: Flags): Promise<number> {
  if (flags.stack !== undefined && args.length > 0) throw usageFault("Give either --stack or a list of PRs.");
  if (flags.interval === 0) throw usageFault("--interval must be above 0.");
  const session = await openSession(processHost(), flags.stack === undefined ? args : [flags.stack]);
  const { clock, config, forge } = session;
  const mode = flags.stack === undefined ? (args.length > 1 ? "set" : "pr") : "stack";
  const watcher = new PrWatcher({ clock });
  try {
    const poller = {
      clock,
      look: () => iterate(session, mode, tickOptions(flags), watcher),
      quotaIntervalMs: () => (quotaBand(forge.usage(), config)?.pollIntervalMinutes ?? 0) * 60_000,
      progress: processHost().warn,
    };
    const report = await poll(poller, {
      intervalMs: (flags.interval ?? config.poll.intervalSeconds) * 1000,
      timeoutMs: (flags.timeout ?? config.poll.timeoutSeconds) * 1000,
      debounceMs: (flags.debounce ?? config.poll.debounceSeconds) * 1000,
      untilTerminal: flags.untilTerminal ?? false,
      merge: flags.merge ?? false,
      quiet: flags.quietStatus ?? config.poll.quietStatus,
    });
    return deliver(report, flags);
  } finally {
    watcher.close();
  }
}

export async function reviewCommand(args: string[], flags: Flags): Promise<number> {
  reviewMutations(flags);
  const result = await applyReview(await openSession(processHost(), args), flags);
  return answer(flags, result, reviewResultText(result), batchExit(result));
}

export async function filesCommand(args: string[], flags: Flags): Promise<number> {
  const named = LOOKS_LIKE_PR.test(args[0] ?? "") ? 1 : 0;
  const selection = { files: args.slice(named), tests: flags.tests, matchPatterns: flags.match };
  fileSelectors(selection);
  const result = await markFilesViewed(await openSession(processHost(), args.slice(0, named)), selection);
  return answer(flags, result, filesResultText(result), batchExit(result));
}

export async function journalCommand(args: string[], flags: Flags): Promise<number> {
  const named = args.length === 2 || LOOKS_LIKE_PR.test(args[0] ?? "") ? 1 : 0;
  const given = args[named];
  if ((given === undefined) === (flags.file === undefined))
    throw usageFault("Give the item as an argument or with --file.");
  const item = given ?? readInput(flags.file ?? "-", false);
  const { appendJournal, checkJournalItem } = await import("../apply/journal");
  checkJournalItem(item);
  const result = await appendJournal(await openSession(processHost(), args.slice(0, named)), {
    item,
    dryRun: flags.dryRun,
  });
  return answer(flags, result, journalResultText(result));
}

export async function extractCommand({ bodyFile = "" }: Flags): Promise<number> {
  const { extractShepherdJournal } = await import("../journal");
  return answer({ format: "json" }, extractShepherdJournal(readInput(bodyFile, true)), "");
}

export async function mergeCommand(args: string[], flags: Flags): Promise<number> {
  const { requireSha: headOid = "", method } = flags;
  checkSha(headOid);
  const { forge, numbers } = await openSession(processHost(), args);
  const outcome = await forge.merge(await forge.readHeader(numbers[0]), {
    headOid,
    method,
    mode: "now",
  });
  const text = `PR #${numbers[0]} ${outcome.state === "merged" ? "is merged" : "will be merged once its rules are met"}.`;
  return answer(flags, { prNumber: numbers[0], ...outcome }, text);
}

export async function patchesCommand(args: string[], flags: Flags, single: boolean): Promise<number> {
  const requests = (flags.suggestions ?? []).map((group) => ({ threadId: "", message: "", ...group }));
  checkSuggestionRequests(requests);
  if (single && requests.length > 1) throw usageFault("This takes one thread. Use build-suggestion-patches for more.");
  const result = await buildPatches(await openSession(processHost(), args), requests);
  return answer(flags, single ? flatten(result) : result, patchesText(result));
}

export async function cleanCommand([variant, value]: string[], flags: Flags): Promise<number> {
  const result = await clean(processHost(), variant as CleanVariant, value, flags.dryRun ?? false);
  const lines = result.deleted.map((path) => `${result.dryRun ? "Would remove" : "Removed"} ${path}`);
  return answer(flags, result, lines.join("\n") || "Nothing to remove.");
}

export function logFileCommand(flags: Flags): number {
  const path = new StateDir(process.cwd(), process.env).logFile;
  return answer(flags, { path }, path);
}
