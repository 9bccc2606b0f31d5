import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { hostOnGitHub } from "../support/github/git";
import { startGitHub } from "../support/github/server";
import { startHerd } from "../support/herd";
import { gitSync } from "../support/scratch";
import { until } from "../support/until";
import { seed, signals } from "./seed";

const modules = join(packageRoot, "node_modules");
const project = (noUnusedLocals: boolean) => ({
  ".gitignore": "node_modules\n",
  "shepherd.toml": `setup = "ln -s '${modules}' node_modules"\n`,
  "package.json": '{"name":"sample","type":"module","main":"index.ts"}',
  "tsconfig.json": JSON.stringify({ compilerOptions: { noUnusedLocals, types: [], lib: ["es5"] }, include: ["*.ts"] }),
  "index.ts": 'import { used } from "./values";\nused();\n',
  "values.ts": "export function used() {}\nexport const a = 1;\nexport const b = 2;\nexport const c = 3;\n",
});

async function startLoop(github, noUnusedLocals: boolean) {
  const on = { SHEPHERD_MAINTAIN_LOOP: "1", SHEPHERD_MAINTAIN_ACT: "1", SHEPHERD_MAINTAIN_PR: "1" };
  const env = { ...github.env, ...on, SHEPHERD_MAINTAIN_REPO: "~/code/sample" };
  const herd = await startHerd({ env, files: project(noUnusedLocals) });
  symlinkSync(modules, join(herd.repo, "node_modules"));
  hostOnGitHub(github, herd.repo);
  async function sweep() {
    const { run } = await herd.api.call("POST /api/maintain/sweep");
    const find = async () =>
      (await herd.api.call("GET /api/maintain")).runs.find((it) => it.id === run.id && it.outcome);
    return run && until("the run ends", find);
  }
  return Object.assign(herd, { sweep, branches: () => gitSync(herd.repo, "ls-remote", "--heads", "origin") });
}

test("each sweep acts on the worst breach that is not cooling down: a fix, then a diagnosis, then nothing", async () => {
  using github = startGitHub();
  await using herd = await startLoop(github, false);
  const { stateDir } = herd.server;
  seed(stateDir, "signals", [...signals(herd.repo, "stall", 25, 5), ...signals(herd.repo, "block", 10, 3)]);
  seed(
    stateDir,
    "review_outcomes",
    Array.from({ length: 10 }, (_, n) => ({ id: `${n}`, ts: Date.now(), errored: Number(n < 2) })),
  );
  expect(await herd.sweep()).toMatchObject({
    outcome: "opened",
    detail: "opened a PR removing 3 unused exports from values.ts",
  });
  const [commit] = /^\w+(?=\trefs\/heads\/shepherd\/maintain-fix-)/m.exec(herd.branches());
  expect(gitSync(herd.repo, "show", `${commit}:values.ts`)).toContain("export function used() {}\nconst a = 1;");

  herd.model.role("maintain", { title: "Agents stall", body: "See the reconciler." });
  expect(await herd.sweep()).toMatchObject({ outcome: "filed", reading: { id: "incident_spike:stall", tier: 2 } });
  expect(herd.server.log).toMatch(/critic_error_rate: tier 1[^]*incident_spike:block: tier 1/);
  expect(herd.server.log).not.toContain("Labelling");
  expect(await herd.sweep()).toBeNull();
});

test("a fix that a crash cut off after its push gets its one pull request", async () => {
  using github = startGitHub();
  await using herd = await startLoop(github, false);
  const crashed = Promise.withResolvers();
  github.inject({ on: "Repository", times: 1, status: 400, before: () => crashed.resolve(herd.server.kill9()) });
  await herd.api.call("POST /api/maintain/sweep");
  await crashed.promise;
  const pushed = herd.branches();
  expect(pushed).toContain("shepherd/maintain-fix-");
  await herd.server.restart();
  const ended = async () => (await herd.api.call("GET /api/maintain")).runs.find((it) => it.outcome);
  expect(await until("the run ends", ended)).toMatchObject({ outcome: "opened" });
  expect(herd.branches()).toBe(pushed);
});

test("a fix whose type check fails opens nothing", async () => {
  using github = startGitHub();
  await using herd = await startLoop(github, true);
  const before = herd.branches();
  const run = await herd.sweep();
  expect(run).toMatchObject({ outcome: "error", url: null, detail: expect.stringContaining("The type check failed") });
  expect(herd.branches()).toBe(before);
});
