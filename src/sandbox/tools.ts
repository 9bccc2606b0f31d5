// What a sandbox gets of the user's account: some variables, and the programs that they have installed.
import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { packageRoot } from "../base/bundles";
import { isWithin } from "../base/files";
import { isSystemPath, type Mount } from "./bwrap";

type Env = Record<string, string>;

/** Each names a file or folder, which is then mounted. */
const PATH_VARIABLE = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|JAVA_HOME|GOROOT)$/;
const PLAIN_VARIABLE =
  /^(PATH|TERM|COLORTERM|LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME|SHELL|NO_COLOR|(no_proxy|NO_PROXY))$/;
const PROXY_VARIABLE = /^(https?|all)_proxy$/i;

/** Version managers look below HOME, which is another folder inside, unless their variable is set. */
const VERSION_MANAGERS = {
  RUSTUP_HOME: ".rustup",
  NVM_DIR: ".nvm",
  VOLTA_HOME: ".volta",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  SDKMAN_DIR: ".sdkman",
  ASDF_DATA_DIR: ".asdf",
  MISE_DATA_DIR: ".local/share/mise",
};
/** Not `share` or `etc`, where other programs keep their logins. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include"];
/** Not the whole package: a checkout of it may hold an `.env`. */
const PACKAGE_PARTS = ["bin", "lib", "src", "skills", "package.json", "tsconfig.json"];
/** The kernel follows no more links than this. */
const MAX_LINKS = 40;

/** The variables of `env` that hold no secret, with the folders of programs that they refer to. */
export function userTools(env: Env): { env: Env; mounts: Mount[] } {
  const home = env.HOME ?? "/";
  const entries = Object.entries(env);
  const managers = Object.entries(VERSION_MANAGERS)
    .map(([name, folder]): [string, string] => [name, env[name] ?? join(home, folder)])
    .filter(([, folder]) => existsSync(folder));
  const named = [...entries.filter(([name]) => PATH_VARIABLE.test(name)), ...managers];
  const plain = entries.filter(
    ([name, value]) => PLAIN_VARIABLE.test(name) || (PROXY_VARIABLE.test(name) && !value.includes("@")),
  );
  const folders = (env.PATH ?? "")
    .split(":")
    .flatMap((bin) => [bin, ...(basename(bin) === "bin" ? BESIDE_BIN.map((name) => join(bin, "..", name)) : [])]);
  const paths = [...folders, ...named.map(([, path]) => path)].filter((path) => path.startsWith("/"));
  return {
    env: Object.fromEntries([...plain, ...named]),
    mounts: readOnly(paths.map((path) => resolve(path)).filter((path) => !isWithin(path, home))),
  };
}

/** Each path that exists, and what it leads to. */
export function readOnly(paths: string[]): Mount[] {
  return paths
    .filter((path) => existsSync(path))
    .flatMap((path) => [...new Set([path, realpathSync(path)])])
    .filter((path) => !isSystemPath(path) || path.startsWith("/usr/"))
    .map((path) => ({ path }));
}

/** A program, each link on the way to it, and the package that it is a part of. */
export function programMounts(program: string): Mount[] {
  if (!program.startsWith("/") || !existsSync(program)) return [];
  const real = realpathSync(program);
  const hops = new Set([program]);
  for (const path of hops) {
    if (hops.size > MAX_LINKS || !lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) continue;
    // Inside, a folder that is a link out here is a real one, so a relative link can lead to either place.
    for (const folder of [dirname(path), realpathSync(dirname(path))]) hops.add(resolve(folder, readlinkSync(path)));
  }
  // They stay links, since a launcher finds its package from its real path. A scope holds each platform's package too.
  const links = [...hops].filter((path) => path !== real && !isSystemPath(path)).map((path) => ({ path, link: real }));
  return [...readOnly([real, ...(/^.*\/node_modules\/[^/]+(?=\/)/.exec(real) ?? [])]), ...links];
}

/** What the `shepherd` command and the hooks need. They bundle themselves anew inside, into the sandbox's own cache. */
export function packageMounts(): Mount[] {
  const hoisted = /^.*\/node_modules(?=\/)/.exec(packageRoot) ?? [];
  const parts = [...PACKAGE_PARTS, "node_modules"].map((name) => join(packageRoot, name));
  return readOnly([...hoisted, ...parts, process.execPath]);
}
