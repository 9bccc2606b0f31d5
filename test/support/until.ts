/** Generous, because it is only ever spent by a test that is about to fail. */
const DEADLINE_MS = 60_000;
const RECHECK_MS = 20;

/** Resolves with the first truthy result of `check`, for conditions that no event announces. */
export async function until<T>(what: string, check: () => T | Promise<T>, deadlineMs = DEADLINE_MS) {
  const deadline = Date.now() + deadlineMs;
  for (;;) {
    const result = await check();
    if (result) return result as NonNullable<T>;
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`);
    await Bun.sleep(RECHECK_MS);
  }
}
