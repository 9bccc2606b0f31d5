import { z } from "zod";

export const MAX_PAGE_SIZE = 100;

export interface Page<Node> {
  totalCount: number;
  pageInfo: { hasNextPage: boolean; startCursor: string | null; endCursor: string | null };
  nodes: Node[];
}

export function pageFields(nodeFields: string): string {
  return `{ totalCount pageInfo { hasNextPage startCursor endCursor } nodes { ${nodeFields} } }`;
}

/** A null among the nodes is refused: it is something that we were not shown. */
export function pageOf<Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> {
  const cursor = z.string().nullable();
  const pageInfo = z.object({ hasNextPage: z.boolean(), startCursor: cursor, endCursor: cursor });
  return z.object({ totalCount: z.number(), pageInfo, nodes: z.array(node) });
}

export function nodesOf<Node>(node: z.ZodType<Node>): z.ZodType<Node[]> {
  return z.object({ nodes: z.array(node) }).transform(({ nodes }) => nodes);
}

/** The pages of one read do not belong together. */
export class ChangedWhileRead extends Error {}

/**
 * Completes a connection from its first page. A cursor allows no jump ahead, so it reads from both ends at once,
 * which halves the round trips. `readPage` gets the connection's paging arguments.
 */
export async function allNodes<Node extends { id: string }>(
  first: Page<Node>,
  size: number,
  readPage: (range: string) => Promise<Page<Node>>,
): Promise<Node[]> {
  const front = [...first.nodes];
  const back: Node[] = [];
  let [forward, backward]: [Page<Node>, Page<Node> | null] = [first, null];
  while (forward.pageInfo.hasNextPage) {
    const after: string = JSON.stringify(forward.pageInfo.endCursor);
    const before: string = JSON.stringify(backward?.pageInfo.startCursor ?? null);
    const [next, previous]: [Page<Node>, Page<Node> | null] = await Promise.all([
      readPage(`first: ${size}, after: ${after}`),
      first.totalCount - front.length - back.length > size ? readPage(`last: ${size}, before: ${before}`) : null,
    ]);
    const isStuck = next.pageInfo.hasNextPage && next.pageInfo.endCursor === forward.pageInfo.endCursor;
    if (isStuck || [next, previous].some((page) => page && page.totalCount !== first.totalCount)) {
      throw new ChangedWhileRead();
    }
    front.push(...next.nodes);
    back.unshift(...(previous?.nodes ?? []));
    [forward, backward] = [next, previous ?? backward];
    if (back.length > 0 && front.length + back.length >= first.totalCount) break;
  }
  const nodes = [...new Map([...front, ...back].map((node) => [node.id, node])).values()];
  // A repeat within one direction means that the order shifted, and then another node was passed over.
  if ([front, back].some((end) => new Set(end.map(({ id }) => id)).size < end.length)) throw new ChangedWhileRead();
  return nodes;
}
