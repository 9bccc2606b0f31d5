import { errorMessage } from "../../base/errors";
import { forgeFault } from "../../forge/faults";
import type { FileSelection, FilesResult } from "../api";
import { repoName } from "../engine/commands";
import { usageFault } from "../exit";
import type { Session } from "../session";
import { rateLimitOf } from "./review";

const TEST_PATH = /(^|\/)(tests?|__tests__|spec)(\/|$)|\.(test|spec)\.[cm]?[jt]sx?$|(^|[/_])tests?\.rs$/i;

/** Checks a selection, and gives each of its patterns under the name that it is reported by. */
export function fileSelectors({ files = [], tests, matchPatterns = [] }: FileSelection): [string, RegExp][] {
  if (files.length + matchPatterns.length === 0 && !tests)
    throw usageFault("Select files by path, as tests or by pattern.");
  try {
    const patterns = matchPatterns.map((source): [string, RegExp] => [`--match ${source}`, new RegExp(source, "i")]);
    return tests ? [["--tests", TEST_PATH], ...patterns] : patterns;
  } catch (error) {
    throw usageFault(errorMessage(error));
  }
}

export async function markFilesViewed({ forge, numbers }: Session, selection: FileSelection): Promise<FilesResult> {
  const selectors = fileSelectors(selection);
  if (!forge.capabilities.viewedFiles)
    throw forgeFault("forge_unsupported", "This forge's API cannot mark files as viewed.");
  const [pr, files] = await Promise.all([forge.readHeader(numbers[0]), forge.listFiles(numbers[0])]);
  const requested = [...new Set(selection.files?.map((path) => path.replace(/^\.\//, "")))];
  const matched = files.filter(({ path }) => requested.includes(path) || selectors.some(([, it]) => it.test(path)));
  const paths = (viewed: boolean): string[] => matched.filter((file) => file.viewed === viewed).map(({ path }) => path);
  const batch = await forge.markFilesViewed(pr, paths(false));
  return {
    repo: repoName(forge),
    prNumber: pr.number,
    pullRequestId: pr.id,
    requestedPaths: requested,
    testSelector: selection.tests ?? false,
    matchPatterns: selection.matchPatterns ?? [],
    matchedPaths: matched.map(({ path }) => path),
    markedPaths: batch.done,
    alreadyViewedPaths: paths(true),
    missingPaths: requested.filter((wanted) => !files.some(({ path }) => path === wanted)),
    unmatchedSelectors: selectors.filter(([, it]) => !files.some(({ path }) => it.test(path))).map(([name]) => name),
    errors: batch.failed.map(({ item, message }) => `${item}: ${message}`),
    ...(batch.rateLimit && { rateLimit: rateLimitOf(batch), unmarkedPaths: batch.left }),
  };
}
