import { expect, test } from "bun:test";
import { join } from "node:path";
import { contextReply, HOOK_COMMAND, readHook } from "../../src/agents/hooks";
import { run } from "../../src/base/subprocess";
import { cleanEnv, scratch, writeFiles } from "../support/scratch";
import claudeHooks from "./fixtures/claude/hooks.json";
import codexHooks from "./fixtures/codex/hooks.json";

const named = (hooks: object, wanted: (event: ReturnType<typeof readHook>) => unknown) =>
  Object.entries(hooks).flatMap(([name, payload]) => (wanted(readHook(payload)) ? name : []));

test("only what was typed is a prompt, and only the program's end is an end", () => {
  expect(named(claudeHooks, (event) => event?.kind === "prompt" || event?.kind === "end")).toEqual([
    "UserPromptSubmit",
  ]);
  expect(named(codexHooks, (event) => event?.kind === "end")).toEqual(["SessionEnd"]);
  expect(readHook({ ...codexHooks.UserPromptSubmit, agent_id: "sub" })?.kind).toBe("other");
  expect(readHook({ ...codexHooks.SessionStart, transcript_path: null })).toBeNull();
  expect(named(codexHooks, (event) => event === null)).toEqual(["notify"]);
});

test("the hooks before a menu say so", () => {
  expect(named(codexHooks, (event) => event?.menuAhead)).toEqual([
    "PermissionRequest",
    "PreToolUse.request_user_input",
  ]);
  expect(named(claudeHooks, (event) => event?.menuAhead && event.kind === "tool-start")).toEqual([
    "PreToolUse.AskUserQuestion",
    "PreToolUse.ExitPlanMode",
  ]);
});

test("an edit is summarized by its file", () => {
  const command = "*** Begin Patch\n*** Update File: src/a.ts\n@@\n-a\n+b\n*** End Patch";
  const event = readHook({ ...codexHooks.PreToolUse, tool_name: "apply_patch", tool_input: { command } });
  expect(event?.tool).toMatchObject({ name: "apply_patch", summary: "src/a.ts", edits: true });
  expect(event?.tool?.files).toContain("src/a.ts");
});

test("context goes only where the agent itself reads it", () => {
  expect(contextReply(readHook(claudeHooks.Stop)!, "x")).toBeNull();
  expect(contextReply(readHook({ ...claudeHooks.PostToolUse, agent_id: "sub" })!, "x")).toBeNull();
});

test("the command passes the user's proxy by, and is silent on every failure", async () => {
  using home = scratch();
  writeFiles(home.dir, { header: "X-Key: a:b\n" });
  const serve = (fetch: (request: Request) => Response) => Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  await using proxy = serve(() => Response.json({ hookSpecificOutput: "from the proxy" }));
  await using server = serve(({ url, headers }) =>
    url.endsWith("/broken")
      ? new Response("no", { status: 500 })
      : Response.json({ hookSpecificOutput: headers.get("x-key") }),
  );
  async function hook(path: string, stdin = "{}", header = "header") {
    const env = {
      ...cleanEnv(home.dir),
      HTTP_PROXY: proxy.url.origin,
      http_proxy: proxy.url.origin,
      SHEPHERD_HOOKS_URL: `${server.url}${path}`,
      SHEPHERD_INGRESS_HEADER_FILE: join(home.dir, header),
    };
    const { code, stdout, stderr } = await run(["sh", "-c", HOOK_COMMAND], { env, stdin });
    return `${code}${stdout}${stderr}`;
  }
  expect(await hook("hooks")).toBe('0{"hookSpecificOutput":"a:b"}');
  expect([await hook("broken"), await hook("hooks", "{"), await hook("hooks", "{}", "missing")]).toEqual([
    "0",
    "0",
    "0",
  ]);
});
