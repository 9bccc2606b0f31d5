// The command in an agent's settings is a small script in ~/.shepherd/hooks, which each start of `shepherd-mcp`
// points at its own build. The settings so never change, which matters to Codex, which trusts a hook by its text.
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { bundleDir, packageRoot, programBundle } from "../../base/bundles";
import { readTextFile, writePrivateFile } from "../../base/files";
import { bunCommand, shellQuote } from "../../base/programs";
import { statePath } from "../client/local-files";
import { backUp } from "./edit-file";
import { HOOK_NAME } from "./editor";

const BANNER = "Written by Shepherd, which replaces it at each start.";

function refresh(path: string, content: string, mode: number): void {
  const current = readTextFile(path);
  if (current === content) return;
  if (current !== null && !current.includes(BANNER)) backUp(basename(path), readFileSync(path));
  writePrivateFile(path, content, mode);
}

/** Brings the script up to date, and gives the command that runs it. */
export async function writeLauncher(): Promise<string> {
  const path = statePath("hooks", HOOK_NAME);
  const bundle = await programBundle("src/hub/client/hook-main.ts");
  const [bun, main, bin] = [process.execPath, bundle, `${packageRoot}/bin/${HOOK_NAME}`].map((file) =>
    shellQuote([file]),
  );
  const script = `#!/bin/sh
# ${BANNER}
unset BUN_OPTIONS
[ -x ${bun} ] && [ -f ${main} ] && exec ${shellQuote(bunCommand(bundle))} "$@"
[ -x ${bin} ] && exec ${bin} "$@"
exit 0
`;
  refresh(path, script, 0o700);

  // Settings that @korso/shepherd wrote run this file with Node, and its own copy cannot read our inbox.
  const relay = `// ${BANNER}
import { spawnSync } from "node:child_process";
const env = { ...process.env, SHEPHERD_HOOK_PARENT: String(process.ppid) };
spawnSync(${JSON.stringify(path)}, process.argv.slice(2), { stdio: "inherit", env });
`;
  if (existsSync(`${path}.mjs`)) refresh(`${path}.mjs`, relay, 0o600);
  return shellQuote([path]);
}

export async function writePiExtension(path: string): Promise<void> {
  const dir = await bundleDir("src/hub/client/pi-main.ts", { target: "node", format: "esm", naming: "main.js" });
  refresh(path, `// ${BANNER}\n${readFileSync(`${dir}/main.js`, "utf8")}`, 0o644);
}
