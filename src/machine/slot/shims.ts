// Small scripts ahead of the real tools on an agent's PATH, which send heavy commands through the slot.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../base/bundles";
import { makePrivateDir, readTextFile, writePrivateFile } from "../../base/files";
import { programCommand, shellQuote } from "../../base/programs";
import { HEAVY_PROGRAMS, JOB_VARIABLE } from "./heavy";

export const SLOT_RUN = `${shellQuote([join(packageRoot, "bin/shepherd"), "slot", "run", "--"])} `;

const FOLDER = "slot-shims";

/** `slot run` finds the shim again, which passes straight through now that the job's variable is set. */
function script(name: string): string {
  return `#!/bin/sh
if [ -z "$${JOB_VARIABLE}" ] && ${shellQuote(programCommand("src/machine/slot/heavy-main.ts", name))} "$@" </dev/null; then
  exec ${SLOT_RUN}${name} "$@"
fi
rest=$PATH:
while [ -n "$rest" ]; do
  dir=\${rest%%:*} rest=\${rest#*:}
  case $dir in */${FOLDER}) continue ;; esac
  # A version manager's shim may look for its program on PATH in turn, and find this one: go on behind it.
  case $SHEPHERD_SHIM_TRIED in *"<$$ $dir/${name}>"*) continue ;; esac
  if [ -f "$dir/${name}" ] && [ -x "$dir/${name}" ]; then
    SHEPHERD_SHIM_TRIED="$SHEPHERD_SHIM_TRIED<$$ $dir/${name}>" exec "$dir/${name}" "$@"
  fi
done
echo "${name}: not found" >&2
exit 127
`;
}

/** bash reads it after the profile. codex runs commands in a login shell, and Debian's profile replaces PATH. */
function afterProfile(dir: string, usersOwn = ""): string {
  const folders = shellQuote([`${dir}:${join(packageRoot, "bin")}`]);
  const chained = usersOwn && `if [ -r ${shellQuote([usersOwn])} ]; then . ${shellQuote([usersOwn])}; fi\n`;
  return `${chained}if shopt -q login_shell; then PATH=${folders}:$PATH; fi\n`;
}

/** Only a tool that is installed gets a shim, so that `command -v` stays true. */
export function withShims(stateDir: string, env: Record<string, string>): Record<string, string> {
  const [dir, path] = [makePrivateDir(join(stateDir, FOLDER)), env.PATH ?? ""];
  const startFile = join(dir, ".bash-env");
  writePrivateFile(startFile, afterProfile(dir, env.BASH_ENV));
  for (const name of HEAVY_PROGRAMS) {
    const [file, text] = [join(dir, name), script(name)];
    if (!Bun.which(name, { PATH: path })) rmSync(file, { force: true });
    else if (readTextFile(file) !== text) writePrivateFile(file, text, 0o700);
  }
  return { ...env, PATH: `${dir}:${path}`, BASH_ENV: startFile };
}
