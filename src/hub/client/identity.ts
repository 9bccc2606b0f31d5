// Who and where an agent is: a variable, else what git says, else a fallback.
import { basename } from "node:path";
import { writePrivateFile } from "../../base/files";
import { tryGit } from "../../base/git";
import type { Env } from "../../base/subprocess";
import { originName, randomName, repoName } from "../names";
import type { RequestOf } from "../wire";
import { given } from "./config";
import { attempt, readJson, statePath } from "./local-files";

/** The agent may be waiting on a tool call. */
const GIT_TIMEOUT_MS = 2000;
const MAX_FIELD_LENGTH = 256;

/** Git's output, or undefined when it fails, is slow or prints nothing. */
export async function askGit(cwd: string, ...args: string[]): Promise<string | undefined> {
  const result = await tryGit(cwd, args, { timeoutMs: GIT_TIMEOUT_MS }).catch(() => null);
  return result?.code === 0 ? result.stdout.replace(/\n$/, "") : undefined;
}

export type Identity = Pick<RequestOf<"join">, "repo" | "branch" | "human" | "program" | "model" | "lineage">;

/** The repository's name on a hub, and what tells it from others of that name. */
export async function detectRepo(root: string): Promise<Pick<Identity, "repo" | "lineage">> {
  const [remote, gitDir = "", shallow, roots] = await Promise.all([
    askGit(root, "config", "remote.origin.url"),
    askGit(root, "rev-parse", "--path-format=absolute", "--git-common-dir"),
    askGit(root, "rev-parse", "--is-shallow-repository"),
    askGit(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"),
  ]);
  // A linked worktree goes by its main checkout's name.
  if (!remote) return { repo: repoName(gitDir.endsWith("/.git") ? gitDir.slice(0, -"/.git".length) : basename(root)) };
  const origin = originName(remote)
    .replace(/^[^/]*@/, "")
    .slice(0, MAX_FIELD_LENGTH);
  return { repo: repoName(remote), lineage: roots && shallow === "false" ? { origin, rootCommit: roots } : undefined };
}

async function detectHuman(root: string): Promise<string> {
  const names = await Promise.all(["user.name", "user.email"].map((key) => askGit(root, "config", key)));
  const detected = names.map((name) => given(name?.split("@")[0])).find(Boolean);
  const path = statePath("identity.json");
  const cached = readJson<{ human?: unknown }>(path)?.human;
  if (detected && detected !== cached) attempt(() => writePrivateFile(path, JSON.stringify({ human: detected })));
  return detected ?? ((typeof cached === "string" && given(cached)) || randomName());
}

export async function detectBranch(root: string, env: Env): Promise<string> {
  const branch = given(env.BRANCH) ?? (await askGit(root, "symbolic-ref", "--quiet", "--short", "HEAD")) ?? "HEAD";
  return branch.slice(0, MAX_FIELD_LENGTH);
}

export async function detectBase(root: string, env: Env): Promise<string | undefined> {
  const wanted = given(env.BASE_BRANCH);
  if (wanted) return wanted.startsWith("-") ? undefined : wanted;
  const refs = ["HEAD", "main", "master"].map((name) => `refs/remotes/origin/${name}`);
  const found = await askGit(root, "for-each-ref", "--format=%(symref:short) %(refname:short)", ...refs);
  return given(found)?.split(/\s/)[0];
}

export async function detectIdentity(root: string, env: Env): Promise<Identity> {
  const override = given(env.REPO);
  const [repo, branch, human] = await Promise.all([
    override ? { repo: repoName(override) } : detectRepo(root),
    detectBranch(root, env),
    given(env.HUMAN) ?? detectHuman(root),
  ]);
  const cut = (text: string): string => text.slice(0, MAX_FIELD_LENGTH);
  const model = given(env.MODEL);
  return {
    ...repo,
    repo: cut(repo.repo),
    branch,
    human: cut(human),
    program: cut(given(env.PROGRAM) ?? "claude-code"),
    model: model && cut(model),
  };
}
