/** A zombie that nobody has collected yet counts as gone. */
export function processAlive(pid: number) {
  const state = Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
    .stdout.toString()
    .trim();
  return state !== "" && !state.startsWith("Z");
}
