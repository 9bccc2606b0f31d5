import { afterEach, beforeEach, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { githubServer } from "../../src/forge/github/server";
import { openForge } from "../../src/forge/open";
import { startGitHub } from "../support/github/server";
import { cleanEnv, gitSync, makeRepo, scratch, writeFiles } from "../support/scratch";

let home: ReturnType<typeof scratch>;
beforeEach(() => {
  home = scratch();
  // As the real gh does, it answers for any host with a token from the environment.
  const gh = `#!/bin/sh
token=$GH_ENTERPRISE_TOKEN$GH_TOKEN
[ -n "$token" ] || read -r token < "$HOME/login-$4" || exit 1
echo "$token"`;
  writeFiles(home.dir, { "bin/gh": gh });
  chmodSync(`${home.dir}/bin/gh`, 0o755);
});
afterEach(() => home.remove());

const envWith = (extra = {}) => ({ ...cleanEnv(home.dir), PATH: `${home.dir}/bin`, ...extra });
const writeForges = (content: object | string) =>
  writeFiles(home.dir, { ".shepherd/forges.json": typeof content === "string" ? content : JSON.stringify(content) });

function checkout(remotes: Record<string, string>) {
  const cwd = makeRepo(`${home.dir}/checkout`);
  for (const [name, url] of Object.entries(remotes)) gitSync(cwd, "remote", "add", name, url);
  return cwd;
}

const ALL = {
  GH_TOKEN: "gh",
  GITHUB_TOKEN: "github",
  GH_ENTERPRISE_TOKEN: "enterprise",
  GITHUB_PERSONAL_ACCESS_TOKEN: "personal",
};
const JOB = {
  GITHUB_SERVER_URL: "https://ghe.example",
  GITHUB_API_URL: "https://ghe.example/api/v3",
  GITHUB_TOKEN: "job",
};

test.each([
  ["github.com", ALL, "https://api.github.com/graphql", "gh"],
  ["github.com", { ...ALL, GH_TOKEN: " " }, "https://api.github.com/graphql", "github"],
  ["github.com", { GITHUB_PERSONAL_ACCESS_TOKEN: "personal\n" }, "https://api.github.com/graphql", "personal"],
  ["github.com", { GH_ENTERPRISE_TOKEN: "enterprise" }, "https://api.github.com/graphql", "forge_auth"],
  ["github.com", { ...ALL, GH_HOST: "ghe.example" }, "https://api.github.com/graphql", "gh"],
  ["ghe.example", { ...ALL, GH_HOST: "GHE.example" }, "https://ghe.example/api/graphql", "enterprise"],
  ["ghe.example", { GH_TOKEN: "gh", GH_HOST: "ghe.example" }, "https://ghe.example/api/graphql", "forge_auth"],
  ["acme.ghe.com", { ...ALL, GH_HOST: "acme.ghe.com" }, "https://api.acme.ghe.com/graphql", "gh"],
  ["ghe.example", JOB, "https://ghe.example/api/graphql", "job"],
  ["github.com", JOB, "https://api.github.com/graphql", "forge_auth"],
  ["github.com", { ...ALL, GITHUB_API_URL: "https://proxy.example/" }, "https://proxy.example/graphql", "gh"],
  ["stranger.example", ALL, undefined, undefined],
  ["stranger.ghe.com", { ...ALL, GH_HOST: "ghe.example" }, undefined, undefined],
])("%s with %j is asked at %s with the token %s", async (host, variables, graphqlUrl, token) => {
  const server = await githubServer(host, envWith(variables));
  const found = await server?.credential().catch((error) => ({ token: error.code }));
  expect([server?.graphqlUrl, found?.token]).toEqual([graphqlUrl, token]);
});

test("a login of gh's makes a host known, and comes before the personal access token", async () => {
  writeFiles(home.dir, { "login-ghe.example": "from-gh\n", "login-github.com": "from-gh\n" });
  for (const host of ["ghe.example", "github.com"]) {
    const server = await githubServer(host, envWith({ GITHUB_PERSONAL_ACCESS_TOKEN: "personal" }));
    expect(await server?.credential()).toEqual({ token: "from-gh", source: "gh auth token" });
  }
});

test("in a fork, PRs are upstream's, and a stranger's branch of the same name is not ours", async () => {
  using github = startGitHub();
  const cwd = checkout({ origin: "git@github.com:me/repo.git", upstream: "https://github.com/owner/repo" });
  const forge = await openForge({ cwd, env: envWith(github.env) });
  github.addPr({ headRef: "fix", headRepo: "stranger/repo" });
  expect(await forge.findOpenPr("fix")).toBeNull();
  const ours = github.addPr({ headRef: "fix", headRepo: "Me/repo" });
  expect((await forge.findOpenPr("fix"))?.number).toBe(ours.number);
});

test("a remote is recognised through insteadOf", async () => {
  const cwd = checkout({ origin: "hub:owner/repo" });
  gitSync(cwd, "config", "url.git@github.com:.insteadOf", "hub:");
  expect((await openForge({ cwd, env: envWith() })).repo).toEqual({ host: "github.com", owner: "owner", name: "repo" });
});

test("forges.json gives an Enterprise Server its address, token and merge method", async () => {
  using github = startGitHub();
  const { headSha } = github.addPr();
  const entry = {
    type: "github",
    baseUrl: `${github.url}/api/v3/`,
    token: github.token,
    mergeMethod: "rebase",
    deployWorkflow: "x",
  };
  writeForges(`\ufeff${JSON.stringify({ "Ghe.Example": entry })}\r\n`);
  const forge = await openForge({
    cwd: checkout({ origin: "ssh://git@ghe.example:2222/owner/repo.git" }),
    env: envWith(ALL),
  });
  await forge.merge(await forge.readHeader(42), { headOid: headSha });
  expect(github.mutations[0].input.mergeMethod).toBe("REBASE");
  expect(forge.usage().credentialSources).toEqual(["forges.json"]);
});

test("owner/repo is on the checkout's forge, and on github.com outside one", async () => {
  writeForges({ "git.example": { type: "gitea", baseUrl: "https://code.example/gitea" } });
  const repo = { owner: "other", name: "thing" };
  const inside = await openForge({
    cwd: checkout({ origin: "git@git.example:owner/repo.git" }),
    env: envWith(ALL),
    repo,
  });
  expect(inside.prUrl(1)).toBe("https://code.example/gitea/other/thing/pulls/1");
  await expect(inside.readPr(1)).rejects.toThrow('Add "token"');
  expect((await openForge({ cwd: home.dir, env: envWith(), repo })).prUrl(1)).toBe(
    "https://github.com/other/thing/pull/1",
  );
});

test.each([
  ['{"git.example": {"type": "gitea", "token": secret}}', "not valid JSON"],
  ['{"git.example": {"type": "gitlab", "token": "secret"}}', "git.example.type"],
  ['{"git.example": {"type": "gitea", "baseUrl": "https://me:secret@git.example"}}', "git.example.baseUrl"],
  ['{"git example": {"type": "gitea", "token": "secret"}}', "git example"],
])("a broken forges.json is named, without its tokens: %s", async (content, cause) => {
  writeForges(content);
  const error = await openForge({ cwd: home.dir, env: envWith() }).catch((caught) => caught);
  expect(error.code).toBe("forge_config");
  expect(error.message).toStartWith(`${home.dir}/.shepherd/forges.json: `);
  expect(error.message).toContain(cause);
  expect(error.message).not.toContain("secret");
});

test("no forge is an error that names the cure", async () => {
  await expect(openForge({ cwd: home.dir, env: envWith() })).rejects.toThrow("Name the PR as owner/repo#N");
  const cwd = checkout({ origin: "https://me:secret@git.example/owner/repo" });
  await expect(openForge({ cwd, env: envWith(ALL) })).rejects.toThrow(/^git.example is not a known forge. Add it to/);
});

test("a token with a line break in it is refused without being quoted", async () => {
  using github = startGitHub();
  const env = envWith({ ...github.env, GH_TOKEN: "secret\nmore" });
  const forge = await openForge({ cwd: home.dir, env, repo: { owner: "owner", name: "repo" } });
  await expect(forge.readPr(42)).rejects.toThrow(/^The token from GH_TOKEN holds a space or another stray character.$/);
});
