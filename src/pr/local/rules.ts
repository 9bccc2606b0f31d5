// Classification rules: the user's own code, which says what is noise.
import { readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { packageRoot } from "../../base/bundles";
import { errorMessage } from "../../base/errors";
import { run } from "../../base/subprocess";
import type { ClassifyAction, ClassifyItem, ClassifyRule } from "../classify";
import { ancestors, plantedByOther } from "../config/load";

export interface Rule {
  path: string;
  classify: ClassifyRule;
}

type Warn = (message: string) => void;

/** Loads the nearest `.pr-shepherd/classification/` at or above `cwd`, going no higher than home. */
export async function loadRules(cwd: string, home: string, warn: Warn): Promise<Rule[]> {
  const above = ancestors(cwd);
  const dir = above
    .slice(0, above.indexOf(resolve(home)) + 1 || undefined)
    .map((parent) => join(parent, ".pr-shepherd", "classification"))
    .find((path) => isFolder(dirname(path)) && isFolder(path) && !plantedByOther(dirname(path)));
  if (!dir) return [];

  const rules: Rule[] = [];
  const files = readdirSync(dir).filter((name) => /^[^_.].*\.m?[jt]s$/.test(name) && !/\.d\.m?ts$/.test(name));
  for (const path of files.sort().map((name) => join(dir, name))) {
    try {
      const { default: classify } = (await import(await importable(path))) as { default?: unknown };
      if (typeof classify !== "function") throw new Error("its default export is not a function");
      rules.push({ path, classify: classify as ClassifyRule });
    } catch (error) {
      warn(describe(path, error));
    }
  }
  return rules;
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Node 20 reads no TypeScript, so there the packaged Bun turns the rule into one JavaScript module. */
async function importable(path: string): Promise<string> {
  // The query makes a long-lived MCP server load a rule again after an edit.
  if (process.versions.bun) return `${path}?${statSync(path).mtimeMs}`;
  const launch = 'root=$0; . "$root/lib/launch.sh"; launch "$@"';
  const built = await run(["sh", "-c", launch, packageRoot, "build", "--target=node", path]);
  if (built.code !== 0) throw new Error(/error: (.*)/.exec(built.stderr)?.[1] ?? built.stderr, { cause: built.stderr });
  return `data:text/javascript;base64,${Buffer.from(built.bytes).toString("base64")}`;
}

function describe(path: string, thrown: unknown): string {
  const error = (thrown instanceof AggregateError ? thrown.errors[0] : thrown) as
    | { message?: string; stack?: string; cause?: unknown; position?: { line: number } }
    | undefined;
  const [, afterPath = ""] = `${error?.cause}${error?.stack}`.split(path);
  const line = error?.position?.line ?? /^[^:\s]*:(\d+)/.exec(afterPath)?.[1];
  return `${path}${line ? `:${line}` : ""}: ${error?.message ?? errorMessage(thrown)}. The rule is skipped.`;
}

/** Every rule sees every item, and a flag that any of them sets holds. */
export function applyRules(rules: Rule[], items: ClassifyItem[], warn: Warn): Map<string, ClassifyAction> {
  const verdicts = new Map<string, ClassifyAction>();
  for (const { path, classify } of rules) {
    for (const item of items) {
      try {
        const action = classify({ ...item });
        if (action instanceof Promise) {
          action.catch(() => {});
          throw new Error("a rule must not be async");
        }
        if (action?.suppress !== true && action?.autoResolve !== true) continue;
        const known = verdicts.get(item.id);
        verdicts.set(item.id, {
          suppress: known?.suppress || action.suppress === true,
          autoResolve: known?.autoResolve || action.autoResolve === true,
          reason: known?.reason ?? action.reason,
        });
      } catch (error) {
        warn(describe(path, error));
      }
    }
  }
  return verdicts;
}
