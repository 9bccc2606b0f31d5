import { expect, test } from "bun:test";
import { procTable, psTable } from "./process-table";
import { endProcesses, killMarked, startTime } from "./processes";

/** Resolves once the process runs, with its traps set. */
async function start(env, { setup = "", argument = "" } = {}) {
  const child = Bun.spawn(["/bin/sh", "-c", `${setup}echo; read _`, argument], { env, stdin: "pipe", detached: true });
  await child.stdout.getReader().read();
  return child;
}

test("killMarked ends exactly the processes that carry the marker", async () => {
  const id = crypto.randomUUID();
  await using marked = await start({ TEST_MARKER: id });
  await using stubborn = await start({ TEST_MARKER: id }, { setup: "trap '' TERM; " });
  await using longer = await start({ TEST_MARKER: `${id}0`, OTHER_TEST_MARKER: id });
  expect(await killMarked("TEST_MARKER", id, { graceMs: 300 })).toBe(2);
  await Promise.all([marked.exited, stubborn.exited]);
  expect(stubborn.signalCode).toBe("SIGKILL");
  expect(await startTime(longer.pid)).not.toBeNull();
  await expect(killMarked("TEST_MARKER", "")).rejects.toThrow("needs a name and a value");
});

test("a process that has taken over an id is left alone", async () => {
  await using child = await start({});
  await endProcesses([{ pid: child.pid, started: "an earlier time" }]);
  expect(await startTime(child.pid)).not.toBeNull();
});

const tables = Object.entries(process.platform === "linux" ? { procTable, psTable } : { psTable });

test.each(tables)("%s lists a process, and tells its environment from its arguments", async (_, table) => {
  const id = crypto.randomUUID();
  await using child = await start({ TEST_MARKER: id });
  await using _mention = await start({}, { argument: `TEST_MARKER=${id}` });
  const row = await table.read(child.pid);
  expect(row).toMatchObject({ pid: child.pid, parent: process.pid, session: child.pid });
  expect(await table.marked(await table.list(), `TEST_MARKER=${id}`)).toEqual([row]);
  child.kill();
  await child.exited;
  expect(await table.read(child.pid)).toBeNull();
});
