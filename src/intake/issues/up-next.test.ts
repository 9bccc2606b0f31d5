import { expect, test } from "bun:test";
import { readBlockers } from "./up-next";

test("where each issue's blockers take a request, they are read until the first ten rows have none", async () => {
  const issues = Array.from({ length: 40 }, (_, index) => ({ number: index + 1, blockedBy: null as object[] | null }));
  const asked: number[] = [];
  const blockers = async ({ number }) => (asked.push(number) && number <= 12 ? [{ number: 99, isOpen: true }] : []);
  const rank = () => issues.filter(({ blockedBy }) => !blockedBy?.length).map((it) => ({ ...it, priority: false }));
  await readBlockers({ blockers } as never, { listing: { issues } } as never, rank as never);
  expect(rank()[0]?.number).toBe(13);
  expect(asked).toEqual(issues.slice(0, 22).map(({ number }) => number));
});
