import { expect, test } from "bun:test";
import fc from "fast-check";
import { allNodes } from "./paging";

test("reading from both ends gives every node once, in order, in no more requests than pages", async () => {
  await fc.assert(
    fc.asyncProperty(fc.nat(60), fc.integer({ min: 1, max: 7 }), async (totalCount, size) => {
      const all = Array.from({ length: totalCount }, (_, index) => ({ id: String(index) }));
      let requests = 0;
      const readPage = async (range: string) => {
        requests++;
        const cursor = /"(\d+)"/.exec(range)?.[1];
        const end = range.startsWith("last") ? Number(cursor ?? totalCount) : Number(cursor ?? -1) + 1 + size;
        const nodes = all.slice(Math.max(0, end - size), end);
        const [startCursor, endCursor] = [nodes[0]?.id ?? null, nodes.at(-1)?.id ?? null];
        return { totalCount, nodes, pageInfo: { hasNextPage: end < totalCount, startCursor, endCursor } };
      };
      expect(await allNodes(await readPage("first"), size, readPage)).toEqual(all);
      expect(requests).toBe(Math.max(1, Math.ceil(totalCount / size)));
    }),
    { seed: 1, numRuns: 500 },
  );
});
