// The package as a user gets it: installed outside the checkout, read-only, with no lifecycle scripts.
import { afterAll, expect, test } from "bun:test";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../src/base/bundles";
import { run } from "../src/base/subprocess";
import { prepareAgentHome } from "./support/agent-home";
import { PROVIDERS } from "./support/herd";
import { commitFiles, gitSync, makeRepo, scratch } from "./support/scratch";
import { startScriptedModel } from "./support/scripted-model";
import { startServer } from "./support/server";

const folder = scratch();
afterAll(folder.remove);

async function npm(...args: string[]) {
  const result = await run(["npm", ...args, "--no-audit", "--no-fund", "--loglevel=error"], { cwd: packageRoot });
  if (result.code !== 0) throw new Error(`npm ${args.join(" ")}: ${result.stderr}`);
  return result.stdout.trim();
}

const sources = {
  "a tarball": async () => join(folder.dir, await npm("pack", "--pack-destination", folder.dir)),
  async "a git URL"() {
    const copy = makeRepo(join(folder.dir, "origin"));
    for (const file of gitSync(packageRoot, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
      .split("\0")
      .filter(Boolean)) {
      if (await Bun.file(join(packageRoot, file)).exists()) cpSync(join(packageRoot, file), join(copy, file));
    }
    commitFiles(copy, {});
    return `git+file://${copy}`;
  },
};

test.each(Object.keys(sources))(
  "installed from %s, it runs the main job",
  async (source) => {
    const prefix = join(folder.dir, `prefix of ${source}`);
    await npm("install", "--global", "--prefer-offline", "--prefix", prefix, await sources[source]());
    const model = await startScriptedModel();
    try {
      const environment = (home: string) => ({
        ...prepareAgentHome({ home, modelUrl: model.url }),
        XDG_CACHE_HOME: undefined,
      });
      await using server = await startServer(environment, join(prefix, "bin/shepherd"));
      const cwd = makeRepo(join(server.home, "sample"));
      await server.cli(["repo-config", "set", "bypassPermissions", "true"], { cwd });
      for (const provider of PROVIDERS) {
        const { desig, worktreePath } = (
          await server.cli(["new", "--provider", provider, "RUN: echo hi >> README.md\nSAY: installed"], { cwd })
        ).json;
        expect((await server.cli(["wait", desig, "--until", "idle,halted,needs-input"])).json.state).toBe("idle");
        expect((await server.cli(["messages", desig])).stdout).toContain("installed");
        expect((await server.cli(["diff", desig])).stdout).toContain("+hi");
        expect(readFileSync(join(worktreePath, "README.md"), "utf8")).toEndWith("hi\n");
      }
      const page = await (await fetch(server.url)).text();
      const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)?.[1] ?? "", server.url));
      expect(script.headers.get("content-type")).toContain("javascript");
      expect((await run([join(prefix, "bin/pr-shepherd"), "--help"], { env: server.env })).code).toBe(0);
    } finally {
      await model.close();
    }
  },
  240_000,
);
