import { Fault } from "../../base/errors";
import type { Issue, Issues, Listing } from "../../forge/issues/types";
import { type Graph, graphOf, namedChildren, type Outline, outlineOf } from "./graph";

/** As many sub-issues as GitHub allows. */
const MAX_CHILDREN = 100;

export interface EpicReading extends Graph {
  parent: Issue;
  issues: Map<number, Issue>;
}

function assemble(parent: Issue, outline: Outline, children: (Issue | null | undefined)[]): EpicReading {
  const issues = new Map(children.flatMap((issue) => (issue ? [[issue.number, issue] as const] : [])));
  return { ...graphOf(parent.number, outline, (number) => issues.get(number)), parent, issues };
}

export async function readEpic(tracker: Issues, slug: string, number: number): Promise<EpicReading> {
  const [parent] = await tracker.read([number]);
  if (!parent) throw new Fault(404, "issue_not_found", `${slug} has no issue #${number}.`);
  const outline = outlineOf(parent, slug);
  if (!outline) {
    const message = `#${number} is not an epic. Give it sub-issues, an epic-dag block, or lines such as "- [ ] #12".`;
    throw new Fault(400, "not_an_epic", message);
  }
  const numbers = namedChildren(outline);
  if (numbers.length > MAX_CHILDREN) {
    throw new Fault(
      400,
      "epic_too_large",
      `#${number} has ${numbers.length} children. Split it: ${MAX_CHILDREN} is the most.`,
    );
  }
  return assemble(parent, outline, await tracker.read(numbers));
}

/** The epics among the open issues. Only children that the listing lacks are asked for. */
export async function epicsIn(tracker: Issues, slug: string, listing: Listing): Promise<EpicReading[]> {
  const open = new Map(listing.issues.map((issue) => [issue.number, issue]));
  const found = listing.issues.map(async (parent) => {
    const outline = outlineOf(parent, slug);
    const numbers = namedChildren(outline);
    if (!outline || numbers.length > MAX_CHILDREN) return [];
    const others = await tracker.read(numbers.filter((number) => !open.has(number)));
    const epic = assemble(parent, outline, [...numbers.map((number) => open.get(number)), ...others]);
    return epic.children.length > 0 ? [epic] : [];
  });
  return (await Promise.all(found)).flat();
}
