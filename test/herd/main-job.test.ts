import { afterAll, describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROVIDERS, startHerd } from "../support/herd";
import { until } from "../support/until";

const herd = await startHerd();
afterAll(herd.stop);
const { api, server } = herd;

/** A command that ends when the test makes the file `name` in the worktree. */
const waitFor = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`;

describe.each(PROVIDERS)("%s", (agentProvider) => {
  test("does a task in its own worktree, and never notices the server being killed", async () => {
    using events = await server.events();
    const { id, worktreePath, branch, status } = await herd.start("RUN: echo hi > a.txt\nSAY: finished", {
      agentProvider,
      name: `main ${agentProvider}`,
    });
    expect([branch, status]).toEqual([`shepherd/main-${agentProvider}`, "running"]);
    const rested = await herd.rested(id);
    expect(rested).toMatchObject({ phase: "idle", status: "done", liveness: "alive" });
    expect(rested.tokens?.output).toBe(40);
    expect(readFileSync(join(worktreePath, "a.txt"), "utf8")).toBe("hi\n");
    expect(existsSync(join(herd.repo, "a.txt"))).toBe(false);
    expect(await herd.said(id)).toEqual(["finished"]);
    await herd.when(id, (session) => session.diffSize?.additions === 1);
    const statuses = events.frames.filter((frame) => frame.event === "session:status" && frame.data.id === id);
    expect(statuses.map((frame) => frame.data.status)).toEqual(["done"]);

    const before = await herd.pids(id);
    await herd.steer(id, `RUN: touch began; ${waitFor("go")}\nSAY: ended unseen`);
    await until("the command runs", () => existsSync(join(worktreePath, "began")));
    await server.kill9();
    await server.restart();
    expect(await herd.show(id)).toMatchObject({ status: "running", phase: "working" });
    await server.kill9();
    await Bun.write(join(worktreePath, "go"), "");
    await herd.modelRequest("touch began");
    await server.restart();
    expect(await herd.rested(id)).toMatchObject({ phase: "idle", status: "done" });
    expect(await herd.said(id)).toEqual(["finished", "ended unseen"]);
    expect(await herd.pids(id)).toEqual(before);
    expect((await herd.steers(id)).map((steer) => steer.state)).toEqual(["delivered", "delivered"]);
  });

  test("takes long, many-lined and command-like text once and whole", async () => {
    const filler = Array.from(
      { length: 3000 },
      (_, line) => `line ${line} of a long task for ${agentProvider}, with ünïcode`,
    ).join("\n");
    const { id, worktreePath } = await herd.start(`${filler}\nSAY: read it`, { agentProvider });
    await herd.rested(id);
    expect(await herd.modelRequest(`line 2999 of a long task for ${agentProvider}`)).toContain(
      JSON.stringify(filler).slice(1, -1),
    );
    for (const text of [
      "!touch ran",
      "/tmp is full",
      "ends with a backslash \\",
      "costs $name",
      "stop\x1b[201~\rhere",
    ]) {
      await herd.steer(id, text);
    }
    await herd.rested(id);
    expect((await herd.steers(id)).map((steer) => steer.state)).toEqual(Array(6).fill("delivered"));
    expect(existsSync(join(worktreePath, "ran"))).toBe(false);
  });

  test("leaves a person's draft alone, and delivers what waited in order", async () => {
    const { id } = await herd.start("SAY: ready", { agentProvider });
    await herd.rested(id);
    using person = await herd.viewer(id);
    person.send("\x1b[200~half a line\x1b[201~");
    await until("the draft shows", async () => (await herd.screen(id)).includes("half a line"));
    await herd.steer(id, "first notice");
    await herd.steer(id, "second notice");
    const reasons = async () => (await herd.steers(id)).slice(1).map((steer) => steer.waitingFor);
    await until("the steers wait for the draft", async () => (await reasons())[0] === "draft");
    expect(await reasons()).toEqual(["draft", "earlier-steer"]);
    person.send("\r");
    await herd.rested(id);
    const { messages } = await api.call("GET /api/sessions/:id/messages", {
      params: { id },
      query: { limit: 20, includeUser: true },
    });
    const typed = messages.filter((message) => message.role === "user").map((message) => message.text.trim());
    expect(typed.slice(1)).toEqual(["half a line", "first notice", "second notice"]);
  });

  test("shows a question, and takes its answer", async () => {
    const { id } = await herd.start(`ASK: Which colour for ${agentProvider}? | Red | Blue`, { agentProvider });
    await herd.when(id, (session) => session.phase === "needs_input");
    const asked = await until("the question is known", async () => (await api.call("GET /api/questions"))[id]);
    expect(asked).toMatchObject({ text: expect.stringContaining("Which colour"), options: ["Red", "Blue"] });
    await api.call("POST /api/sessions/:id/answer", { params: { id }, body: { answer: "2" } });
    expect(await herd.rested(id)).toMatchObject({ phase: "idle" });
    expect(await herd.modelRequest(`Which colour for ${agentProvider}`)).toMatch(/=\\"Blue|"text":" ?Blue ?"/);
  });

  test("never steers into a permission menu", async () => {
    const repoPath = await herd.addRepo(`asks-${agentProvider}`, undefined, false);
    const command = { cmd: "touch approved", sandbox_permissions: "require_escalated", justification: "May I?" };
    const prompt = agentProvider === "claude" ? "RUN: touch approved" : `TOOL: exec_command ${JSON.stringify(command)}`;
    const { id, worktreePath } = await herd.start(prompt, { agentProvider, repoPath });
    const menu = await herd.menu(id);
    expect(await herd.show(id)).toMatchObject({ status: "blocked", phase: "needs_input" });
    expect(await herd.hold(id)).toBe("blocked-menu");
    await herd.steer(id, "SAY: after the menu");
    await until("the steer waits", async () => (await herd.steers(id)).at(-1)?.waitingFor === "menu");
    const answer = (body) => api.call("POST /api/sessions/:id/answer", { params: { id }, body });
    await expect(answer({ answer: "1", block: "another" })).rejects.toMatchObject({ code: "prompt_changed" });
    await expect(answer({ answer: "99" })).rejects.toMatchObject({ code: "unknown_option" });
    expect(existsSync(join(worktreePath, "approved"))).toBe(false);
    await answer({ answer: "1", block: menu.id });
    await herd.rested(id);
    await until("the command has run", () => existsSync(join(worktreePath, "approved")));
    expect(await herd.said(id)).toContain("after the menu");
  });

  test("a permission prompt has the whole of a command that is taller than the screen, or marks the cut", async () => {
    const repoPath = await herd.addRepo(`tall-${agentProvider}`, undefined, false);
    const cmd = ["touch first", ...Array.from({ length: 60 }, (_, n) => `echo step ${n}`), "touch last"].join("\n");
    const escalated = { cmd, sandbox_permissions: "require_escalated", justification: "May I?" };
    const [tool, input] = agentProvider === "claude" ? ["Bash", { command: cmd }] : ["exec_command", escalated];
    const { id } = await herd.start(`TOOL: ${tool} ${JSON.stringify(input)}`, { agentProvider, repoPath });
    const { title } = await herd.menu(id);
    expect(title).toStartWith(`${cmd}\n`);
    expect(title).toEndWith("?");
    // The hook's copy of the command is gone with the server.
    await server.restart();
    expect((await herd.menu(id)).title).toMatch(/^\[… (the start is not shown|\d+ lines)/m);
  });

  test("halts on an error and on the usage limit, until it is retried", async () => {
    const { id } = await herd.start("FAIL: 400", { agentProvider });
    expect(await herd.rested(id)).toMatchObject({
      phase: "halted",
      haltReason: "error",
      haltMessage: expect.stringContaining("400"),
    });
    const retried = await api.call("POST /api/retry", { body: { ids: [id], text: "SAY: recovered" } });
    expect(retried).toEqual({ resumed: 0, steered: 1, total: 1 });
    expect(await herd.rested(id)).toMatchObject({ phase: "idle", haltReason: null });
    if (agentProvider === "claude") return; // With an API key, claude retries a 429 instead.
    // From here on, a new task for codex is held unless it is forced.
    await herd.steer(id, "FAIL: limit");
    expect(await herd.rested(id)).toMatchObject({ phase: "halted", haltReason: "usage_limit" });
    expect(await herd.hold(id)).toBe("halted-usage");
  });

  test("stops at a halt, and its next steer is not joined to the prompt that came back", async () => {
    const { id } = await herd.start(`SLEEP: 100000\nSAY: never for ${agentProvider}`, { agentProvider, force: true });
    await herd.modelRequest(`never for ${agentProvider}`);
    await herd.when(id, (session) => session.lastState === "working");
    expect(await api.call("POST /api/halt")).toEqual({ halted: 1 });
    expect(await herd.show(id)).toMatchObject({ phase: "halted", haltReason: "operator", status: "idle" });
    await herd.steer(id, "SAY: a fresh start");
    expect(await herd.rested(id)).toMatchObject({ phase: "idle", haltReason: null });
    expect(await herd.said(id)).toEqual(["a fresh start"]);
  });

  test("is stranded when its host dies, and resumes the newest conversation", async () => {
    const { id } = await herd.start("SAY: the old conversation", { agentProvider, force: true });
    const first = await herd.rested(id);
    await herd.steer(id, agentProvider === "claude" ? "/clear" : "/new");
    if (agentProvider === "codex") {
      expect((await herd.menu(id)).options[0]?.label).toContain("current");
      await api.call("POST /api/sessions/:id/answer", { params: { id }, body: { answer: "1" } });
    }
    await herd.steer(id, `SAY: the new conversation of ${agentProvider}`);
    const second = await herd.rested(id);
    expect(second.providerSessionId).not.toBe(first.providerSessionId);
    expect(second.tokens?.output).toBe(40);

    process.kill((await herd.pids(id)).host, "SIGKILL");
    expect(await herd.when(id, (session) => session.liveness === "stranded")).toMatchObject({ phase: "halted" });
    expect(await herd.hold(id)).toBe("stranded");
    expect(await api.call("POST /api/revive")).toEqual({ revived: 1, failed: [] });
    await herd.steer(id, `SAY: revived ${agentProvider}`);
    await herd.rested(id);
    const request = await herd.modelRequest(`revived ${agentProvider}`);
    expect(request).toContain("the new conversation");
    expect(request).not.toContain("SAY: the old conversation");
  });
});

test("a halt stays in force over a steer that claude had queued, and a retry gives it that steer again", async () => {
  const { id, worktreePath } = await herd.start("SLEEP: 100000\nSAY: never before the halt");
  await herd.modelRequest("never before the halt");
  await herd.steer(id, "HOLD: queued\nRUN: touch queued");
  await herd.when(id, (session) => session.pendingSteers === 0);
  await api.call("POST /api/halt");
  await until("the queued turn is stopped too", () =>
    herd.model.requests.some((request) => request.steps?.[0]?.arg === "queued" && request.aborted),
  );
  const stopped = await herd.when(id, (session) => session.lastState !== "working");
  expect(stopped).toMatchObject({ phase: "halted", haltReason: "operator" });

  herd.model.release("queued");
  await api.call("POST /api/retry", { body: { ids: [id] } });
  await herd.rested(id);
  await until("the steer is carried out", () => existsSync(join(worktreePath, "queued")));
  expect((await herd.modelRequest("touch queued")).split("HOLD: queued")).toHaveLength(2);
});

test("a steer that claude had only queued when it died is given again, and one that it had read is not", async () => {
  const { id } = await herd.start("HOLD: first turn\nSAY: first");
  await herd.modelRequest("HOLD: first turn");
  const queue = async (text: string) => {
    await herd.steer(id, text);
    await herd.when(id, (session) => session.pendingSteers === 0);
  };
  await queue("read before the end\nSLEEP: 100000");
  herd.model.release("first turn");
  await herd.modelRequest("read before the end");
  await queue("SAY: unread at the end");
  await until("claude has noted it", async () => (await herd.screen(id)).includes("Press up"));
  await api.call("POST /api/sessions/:id/resume", { params: { id }, body: { force: true } });
  await herd.rested(id);
  await api.call("POST /api/sessions/:id/resume", { params: { id }, body: { force: true } });
  await herd.steer(id, "SAY: after both ends");
  await herd.rested(id);
  const conversation = await herd.modelRequest("after both ends");
  for (const text of ["read before the end", "SAY: unread at the end"])
    expect(conversation.split(text)).toHaveLength(2);
});
