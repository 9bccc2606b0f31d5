// The hub's contract, over its HTTP routes, on both databases.
import { afterAll, afterEach, beforeAll, describe, expect, test } from "bun:test";
import { migrate, openSqlite } from "../../src/base/database";
import { createHub, hubMigrations } from "../../src/hub/hub";
import { areasOverlap, parseGlobs } from "../../src/hub/glob";
import { openPostgres } from "../../src/hub/postgres";
import { fakeClock } from "../support/clock";
import { hasPostgres, startPostgres } from "../support/postgres";
import { until } from "../support/until";

let postgres;
beforeAll(async () => {
  if (hasPostgres) postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

const MINUTE = 60_000;

async function openMemory() {
  const db = openSqlite(":memory:");
  await migrate(db, hubMigrations);
  return { db, close: () => db.destroy() };
}

async function start(database, clock = fakeClock()) {
  const hub = await createHub({ ...database, clock, teamToken: "team", operatorToken: "operator" });
  cleanups.push(database.close, hub.close);
  const raw = (token, key, body?, caller?) => {
    const [method, path] = key.split(" ");
    const init = { method, headers: { authorization: `Bearer ${token}` }, body: body && JSON.stringify(body) };
    return hub.fetch(new Request(`http://hub.test${path}`, init), caller && (() => caller));
  };
  const call = async (token, key, body?, caller?) => {
    const response = await raw(token, key, body, caller);
    return { code: response.status, ...(await response.json()), status: response.status };
  };
  const join = async (fields = {}, token = "team") => {
    const identity = { workspace: "default", repo: "api", branch: "main", human: "Alex", program: "test" };
    const joined = await call(token, "POST /join", { ...identity, ...fields });
    const send = (name, body = {}) => call(token, `POST /${name}`, { sessionId: joined.sessionId, ...body });
    const work = (...pathGlobs) => send("work", { intent: "Edit", pathGlobs });
    const mail = async () => (await send("heartbeat", { deliverAnnouncements: true })).announcements;
    return { ...joined, name: joined.agentName, send, work, mail };
  };
  return { hub, clock, raw, call, join };
}

const bodies = (messages) => messages.map((message) => message.body);
const holders = (claims) => claims.map((claim) => claim.agentName);

describe.each(hasPostgres ? ["SQLite", "PostgreSQL"] : ["SQLite"])("on %s", (kind) => {
  const open = async () =>
    start(kind === "SQLite" ? await openMemory() : await openPostgres(await postgres.createDatabase(), 10));

  test("names are unique under a race, and a free one is used again", async () => {
    const { join, clock } = await open();
    const agents = await Promise.all(Array.from({ length: 20 }, () => join({ human: "José Q@example.test" })));
    expect(new Set(agents.map((agent) => agent.name)).size).toBe(20);
    const first = agents.find((agent) => agent.name === "jose-q-1");
    clock.advance(3 * MINUTE);
    expect((await join({ human: "jose q" })).name).toBe("jose-q-1");
    expect((await first.send("sync")).agentName).toBe("jose-q-2");
    expect((await join({ human: "李" })).name).toMatch(/^[A-Z][a-z]+[A-Z][a-z]+-1$/);
  });

  test("the board pairs claims that overlap, and drops an agent that leaves for good until it resumes", async () => {
    const { hub, join } = await open();
    const identity = { preferredName: "TASK-01", resumeKey: "k".repeat(16) };
    const [a, b, elsewhere] = [await join(identity), await join(), await join({ repo: "web" })];
    const pair = [(await a.work("src/**/*.ts")).workItemId, (await b.work("src/auth/a.ts")).workItemId];
    await Promise.all([a.work("src/own.ts"), b.work("src/auth/*.css"), elsewhere.work("src/**")]);
    expect((await hub.board()).overlaps).toEqual([pair.sort()]);
    await a.send("leave", { forGood: true });
    const { agents, overlaps } = await hub.board();
    expect([agents.map(({ name }) => name).sort(), overlaps]).toEqual([[b.name, elsewhere.name], []]);
    expect((await join(identity)).name).toBe("TASK-01");
    expect((await hub.board()).overlaps).toEqual([]);
  });

  test("a repeated claim sends the notice that its first call could not, and only that", async () => {
    const { join } = await open();
    const [a, b] = [await join(), await join()];
    await a.work("src/", "!/home/alex/api/src/gen/**");
    expect((await b.work("src/gen/*.ts")).landscape.conflicts).toEqual([]);
    await a.send("leave");
    await b.work("src/a.ts");
    await a.work("src/", "!src/gen/**");
    await b.work("src/a.ts");
    await b.work("src/a.ts");
    expect([(await a.mail()).length, (await b.mail()).length]).toEqual([1, 0]);
  });

  test("claims conflict exactly, and the first claimant hears of it once", async () => {
    const { join } = await open();
    const [a, b, elsewhere] = [
      await join(),
      await join({ repo: "git@host.test:fork/API.git" }),
      await join({ repo: "web" }),
    ];
    const { workItemId } = await a.work("src/auth", "/home/alex/api/docs/*.md");
    expect((await a.work(" docs/*.md", "src/auth", "src/auth")).workItemId).toBe(workItemId);
    expect((await elsewhere.work("**")).landscape.activeClaims).toEqual([]);
    expect((await b.work("docs/*.css")).landscape).toMatchObject({ conflicts: [], activeClaims: [{ workItemId }] });
    expect(holders((await b.work("src/auth/a.ts")).landscape.conflicts)).toEqual([a.name]);
    await b.work("src/auth/a.ts");
    expect(await a.mail()).toMatchObject([
      { fromAgentName: "shepherd", body: expect.stringContaining(`${b.name} has claimed src/auth/a.ts`) },
    ]);
    expect((await b.send("done", { workItemId })).released).toBe(false);
    expect((await a.send("done", { workItemId })).released).toBe(true);
    expect((await b.send("sync")).landscape.activeClaims).toEqual([]);
  });

  test("of racing claimants, one always sees the other", async () => {
    const { join } = await open();
    const [a, b] = [await join(), await join()];
    for (let round = 0; round < 20; round++) {
      const replies = await Promise.all([a, b].map((agent) => agent.work(`round-${round}/`)));
      expect(replies.some((reply) => reply.landscape.conflicts.length === 1)).toBe(true);
    }
  });

  test("a claim lasts while its agent is active, hides while it is away, and never comes back once over", async () => {
    const { join, clock, call } = await open();
    const [a, b] = [await join(), await join()];
    const seen = async () => holders((await b.send("sync")).landscape.activeClaims);
    await a.send("work", { intent: "Edit", pathGlobs: ["a"], ttlSeconds: 200 });
    for (let beat = 0; beat < 5; beat++) {
      clock.advance(MINUTE);
      await a.send("heartbeat", { active: true });
    }
    expect(await seen()).toEqual([a.name]);
    clock.advance(2.5 * MINUTE);
    expect(await seen()).toEqual([]);
    await a.send("heartbeat");
    expect(await seen()).toEqual([a.name]);
    clock.advance(MINUTE);
    expect((await a.send("sync")).landscape.yourClaims).toEqual([]);
    expect(await seen()).toEqual([]);
    expect((await call("team", "GET /workspace/landscape")).tasks).toMatchObject([{ status: "dropped" }]);
    expect((await a.send("work", { intent: "Long", pathGlobs: ["a"], ttlSeconds: 3e9 })).status).toBe(200);
  });

  test("the index of areas hides no overlap, however names sort and however long they are", async () => {
    const { hub, join } = await open();
    const [a, b] = [await join(), await join()];
    const long = "n".repeat(190);
    const folders = ["a", "a-b", "a0", "a/b", "a/-", "a/é/😀", "a/1/2/3/4/5/6/7", long, `${long}/x`];
    const globs = ["**/*.md", ...folders.flatMap((folder) => [`${folder}/**`, `${folder}/x.ts`])];
    const meeting = (glob) => globs.filter((other) => areasOverlap(parseGlobs([glob]), parseGlobs([other]))).length;
    for (const glob of globs) await a.work(glob);
    for (const glob of globs) {
      const { landscape } = await b.send("work", { intent: "x", pathGlobs: [glob], compact: true });
      expect([glob, landscape.totals.conflicts]).toEqual([glob, meeting(glob)]);
    }
    expect((await hub.board()).overlaps).toHaveLength(
      Math.min(
        100,
        globs.map(meeting).reduce((sum, n) => sum + n),
      ),
    );
  });

  test("a compact reply lists what concerns the caller and counts the rest", async () => {
    const { join } = await open();
    const [crowd, me] = [await join(), await join()];
    const globs = ["**/*.md", "src/**/x.ts", "src/a/b/c/d/e/f/g/x.ts", "src/a/b/c/d/e/f/h/x.ts", "{lib,src}/a"];
    for (const glob of [...globs, ...Array.from({ length: 15 }, (_, n) => `other/${n}/`)]) await crowd.work(glob);
    const look = async (glob) => (await me.send("work", { intent: "x", pathGlobs: [glob], compact: true })).landscape;
    const landscape = await look("src/a/b/c/d/e/f/g/*.ts");
    expect(landscape.conflicts.flatMap((claim) => claim.pathGlobs).sort()).toEqual(
      [globs[1], globs[2], globs[4]].sort(),
    );
    expect(landscape.totals).toEqual({ conflicts: 3, activeClaims: 20, changeRecords: 0 });
    expect(await look("**")).toMatchObject({ totals: { conflicts: 20 }, conflicts: { length: 10 } });
  });

  test("mail stays until it is acknowledged, and an agent that resumes keeps name, claims and mail", async () => {
    const { join, clock } = await open();
    const resumeKey = crypto.randomUUID();
    const [a, b] = [await join(), await join({ resumeKey })];
    await b.work("a");
    await b.send("leave");
    const message = { body: "hello", target: b.name, dedupeKey: "once" };
    const sent = await a.send("announce", message);
    expect(sent.recipientAway).toBe(true);
    expect((await a.send("announce", message)).announcementId).toBe(sent.announcementId);
    clock.advance(30 * MINUTE);
    const back = await join({ resumeKey });
    expect(back.name).toBe(b.name);
    const { landscape } = await back.send("sync", { holdAnnouncements: true });
    expect(landscape).toMatchObject({
      yourClaims: { length: 1 },
      announcements: [{ body: "hello", targetAgentName: b.name }],
    });
    expect(bodies(await back.mail())).toEqual(["hello"]);
    await back.send("heartbeat", { ackAnnouncementIds: [sent.announcementId, 999] });
    expect(await back.mail()).toEqual([]);
    expect((await (await join({ resumeKey, releaseClaims: true })).send("sync")).landscape.yourClaims).toEqual([]);
  });

  test("addresses resolve to agents or people, and a wrong one is refused with the choices", async () => {
    const { join, call } = await open();
    await call("operator", "POST /workspace/members", { displayName: "Robin", githubLogin: "rb" });
    const [a, b, gone] = [await join(), await join(), await join()];
    await gone.send("leave");
    for (const target of ["ADMIN", "RB", null]) await a.send("announce", { body: `to ${target}`, target });
    expect(await a.send("announce", { body: "x", target: gone.name })).toMatchObject({
      status: 400,
      error: expect.stringContaining(`${b.name}, admin, Robin`),
    });
    expect((await a.send("announce", { body: "x", target: b.name, toAdmin: true })).status).toBe(400);
    expect(bodies((await b.send("sync")).landscape.announcements)).toEqual(["to null"]);
    expect([await a.mail(), await b.mail()]).toEqual([[], []]);
    expect(bodies(await (await join()).mail())).toEqual(["to null"]);
    expect(await (await join({ backlog: 0 })).mail()).toEqual([]);
    await call("team", "POST /workspace/announce", { body: `ask me@${a.name}, @nobody or @${b.name}.` });
    const { announcements } = await call("team", "GET /workspace/landscape");
    expect(announcements).toMatchObject([
      { fromAdmin: true, targetAgentName: b.name, undelivered: 1 },
      { toAdmin: false, targetAgentName: null },
      { toAdmin: true, targetMemberName: "Robin" },
      { toAdmin: true, targetMemberName: null },
    ]);
    expect(bodies((await call("team", "GET /workspace/announcements?before=2")).announcements)).toEqual(["to ADMIN"]);
  });

  test("a poll returns when a message or a change of claims is committed", async () => {
    const { join } = await open();
    const [a, b] = [await join(), await join()];
    const waiting = b.send("poll");
    const { announcementId } = await a.send("announce", { body: "now" });
    expect(bodies((await waiting).announcements)).toEqual(["now"]);
    const poll = (claimsTag) => b.send("poll", { have: [announcementId], claimsTag });
    const first = (await poll("")).claims;
    expect(first).toMatchObject({ added: [], removed: null });
    const [second, { workItemId }] = await Promise.all([poll(first.tag), a.work("a")]);
    expect(second).toMatchObject({ announcements: [], claims: { added: [{ workItemId }], removed: [] } });
    const [third] = await Promise.all([poll(second.claims.tag), a.send("leave")]);
    expect(third.claims).toMatchObject({ added: [], removed: [workItemId] });
  });

  test("changes are shown to those whose globs they touch, and age out", async () => {
    const { join, clock } = await open();
    const [a, b, c] = [await join(), await join(), await join()];
    const commit = { kind: "committed", sha: "abc123", message: "Add", paths: ["src/deep/er/est/a.ts", "b.md"] };
    const dirty = { kind: "uncommitted", sha: null, message: null, paths: ["src/b.ts"] };
    const report = (agent, ...entries) =>
      agent.send("heartbeat", { changeReport: { branch: "topic", baseBranch: "main", head: "abc123", entries } });
    const seen = async (glob) =>
      (await c.work(glob)).landscape.changeRecords.map((record) => `${record.agentName} ${record.kind}`).sort();
    await report(a, commit, dirty);
    clock.advance(1);
    await report(b, commit);
    expect(await seen("src/")).toEqual([`${a.name} committed`, `${a.name} uncommitted`]);
    expect(await seen("src/deep/er/est/b.ts")).toEqual([]);
    await report(a, dirty);
    clock.advance(16 * MINUTE);
    expect(await seen("**/*.ts")).toEqual([`${b.name} committed`]);
    const paths = Array.from({ length: 500 }, (_, n) => `packages/a-folder-with-a-long-name-${n}/index.ts`);
    expect(
      (await report(a, ...["aaaa", "bbbb", "cccc", "dddd"].map((sha) => ({ ...commit, sha, paths })))).status,
    ).toBe(200);
  });

  test("pruning drops old claims and changes, and keeps undelivered mail", async () => {
    const { join, clock, hub } = await open();
    const a = await join();
    await a.work("a");
    const entries = [{ kind: "committed", sha: "abc123", message: "Add", paths: ["a"] }];
    const changeReport = { branch: "b", baseBranch: "m", head: "h", entries };
    await a.send("heartbeat", { changeReport });
    await hub.say({ body: "kept" });
    const later = clock.now() + 31 * 24 * 60 * MINUTE;
    clock.now = () => later;
    clock.advance(60 * MINUTE);
    await until("the claim is gone", async () => (await hub.board()).tasks.length === 0);
    expect(bodies(await a.mail())).toEqual(["kept"]);
    const b = await join();
    await until("its commit is shown again", async () => {
      await a.send("heartbeat", { changeReport });
      return (await b.work("a")).landscape.changeRecords.length === 1;
    });
  });

  test("repositories of one name are apart only when owner and history both differ", async () => {
    const { join } = await open();
    const from = (origin, rootCommit) => join({ lineage: { origin, rootCommit } });
    await (await from("a/api", "1111")).work("**");
    const sees = async (agent) => (await agent.send("sync")).landscape.activeClaims.length;
    expect([
      await sees(await from("fork/api", "1111")),
      await sees(await join()),
      await sees(await from("b/api", "2222")),
    ]).toEqual([1, 1, 0]);
  });

  test("no workspace can read or change another's data", async () => {
    const { join, call } = await open();
    const other = await call("operator", "POST /workspaces", { name: "Other Team!" });
    expect(other.slug).toBe("other-team");
    const at = `/workspaces/${other.id}`;
    const boss = await call("operator", `POST ${at}/members`, { displayName: "Robin", role: "admin" });
    const minted = await call("operator", `POST ${at}/tokens`, { accountId: boss.accountId });
    const theirs = await join({ workspace: other.slug }, minted.token);
    expect(theirs.name).toBe("robin-1");
    await theirs.work("**");
    await theirs.send("announce", { body: "secret" });
    await theirs.send("heartbeat", {
      changeReport: {
        branch: "b",
        baseBranch: "m",
        head: "h",
        entries: [{ kind: "uncommitted", sha: null, message: null, paths: ["secret"] }],
      },
    });

    const local = await call("operator", "POST /workspace/members", { displayName: "Alex", role: "admin" });
    const bound = (await call("operator", "POST /workspace/tokens", { accountId: "alex" })).token;
    const account = (await call("operator", "POST /tokens", { accountId: local.accountId })).token;
    for (const [token, wrongSlug] of [
      ["team", 400],
      [bound, 403],
      [account, 404],
    ]) {
      expect((await join({ workspace: other.slug }, token)).status).toBe(wrongSlug);
      const mine = await join({}, token);
      expect((await mine.work("**/secret")).landscape).toMatchObject({ changeRecords: [], announcements: [] });
      expect((await mine.send("announce", { body: "x", target: theirs.name })).status).toBe(400);
      const body = {
        sessionId: theirs.sessionId,
        workItemId: theirs.sessionId,
        intent: "x",
        pathGlobs: ["x"],
        body: "x",
        displayName: "x",
        role: "admin",
        accountId: boss.accountId,
      };
      const routes = [
        ...["work", "sync", "done", "announce", "heartbeat", "poll", "leave"].map((name) => `POST /${name}`),
        ...["", "/landscape", "/events", "/announcements", "/members", "/tokens"].map((path) => `GET ${at}${path}`),
        ...["announce", "members", "tokens", "leave", "transfer-ownership"].map((path) => `POST ${at}/${path}`),
        ...["", `/members/${boss.accountId}`, `/tokens/${minted.id}`].map((path) => `DELETE ${at}${path}`),
        `PATCH ${at}/members/${boss.accountId}/role`,
        `DELETE /workspace/tokens/${minted.id}`,
      ];
      for (const key of routes)
        expect([key, (await call(token, key, key.startsWith("GET") ? undefined : body)).status]).toEqual([key, 404]);
      expect((await call(token, "POST /tokens", { accountId: boss.accountId })).status).toBe(403);
      const visible = [
        await call(token, "GET /workspace/landscape"),
        await call(token, "GET /workspaces"),
        await mine.send("poll", { claimsTag: "" }),
      ];
      expect(JSON.stringify(visible)).not.toMatch(/robin-1|other-team|"secret"/);
    }
    expect((await call(minted.token, `DELETE ${at}`)).deleted).toBe(true);
    expect((await theirs.send("sync")).status).toBe(401);
  });

  test("members have only their role's rights, and a revoked token stops at once, even while it waits", async () => {
    const { join, call, raw, clock } = await open();
    await call("operator", "POST /workspace/members", { displayName: "Owner", role: "admin" });
    await call("team", "POST /workspace/members", { displayName: "Sam" });
    const { token } = await call("team", "POST /workspace/tokens", { accountId: "Sam", name: "laptop" });
    const owner = (await call("operator", "POST /workspace/tokens", { accountId: "Owner" })).token;
    expect(token).toMatch(/^shp_[\w-]{43}$/);
    expect((await call(token, "GET /workspace/tokens")).tokens).toMatchObject([{ name: "laptop" }]);
    const refused = [
      [token, "POST /workspace/members", { displayName: "X" }, 403],
      [token, "POST /workspace/tokens", { accountId: "Owner" }, 403],
      [token, "PATCH /workspace/members/Sam/role", { role: "admin" }, 403],
      ["team", "POST /workspace/tokens", { accountId: "Owner" }, 403],
      ["team", "POST /workspaces", { name: "x" }, 403],
      ["team", "POST /workspace/members", { displayName: "sam" }, 409],
      [owner, "POST /workspace/leave", {}, 409],
      ["operator", "DELETE /workspaces/default", {}, 409],
    ];
    for (const [who, key, body, status] of refused)
      expect([key, (await call(who, key, body)).status]).toEqual([key, status]);

    const [sam, other] = [await join({}, token), await join()];
    const poll = sam.send("poll");
    const stream = (await raw(token, "GET /workspace/events")).body.pipeThrough(new TextDecoderStream()).getReader();
    expect((await stream.read()).value).toMatch(/^event: board\ndata: .*sam-1/);
    expect(await call(owner, "DELETE /workspace/members/Sam")).toMatchObject({ removed: true, tokensRevoked: 1 });
    await other.send("announce", { body: "after" });
    expect((await poll).status).toBe(401);
    clock.advance(100);
    expect((await stream.read()).value).toStartWith("event: error");
  });

  test("bad input is refused with its cause", async () => {
    const { join, call, hub } = await open();
    const a = await join();
    expect(await a.work()).toMatchObject({ status: 400, issues: [{ path: ["pathGlobs"] }] });
    expect((await a.work(" ")).error).toContain("blank");
    expect((await a.work("{a,b}".repeat(20))).error).toContain("alternatives");
    expect((await a.send("announce", { body: "a\0b" })).error).toContain("NUL");
    expect((await a.send("announce", { body: "a".repeat(9e6) })).status).toBe(413);
    expect((await call("wrong", "POST /sync", {})).status).toBe(401);
    expect((await call("team", "GET /workspace/tokens/%00")).status).toBe(404);
    expect((await call("team", "DELETE /workspace/tokens/%00")).status).toBe(400);
    expect(await (await hub.fetch(new Request("http://hub.test/hub/health"))).json()).toEqual({ status: "ok" });
  });
});

test("embedded, the server's scopes decide, and the herd needs no HTTP", async () => {
  const { call, hub } = await start(await openMemory());
  const status = async (scope, key, body?) =>
    (await call("", key, body, { kind: "operator", scope, via: "token" })).status;
  expect([
    await status("coordinate", "GET /hub/workspace/landscape"),
    await status("coordinate", "POST /hub/workspace/tokens"),
    await status("full", "POST /hub/workspace/tokens"),
    await status("read", "GET /hub/workspaces"),
  ]).toEqual([200, 403, 200, 403]);
  const { sessionId, agentName } = await hub.agents.join({
    workspace: hub.workspace.slug,
    repo: "r",
    branch: "b",
    human: "h",
    program: "p",
    preferredName: "TASK-07",
  });
  expect(agentName).toBe("TASK-07");
  await hub.notify(sessionId, "once", "key");
  await hub.notify(sessionId, "once", "key");
  await hub.say({ body: "@task-07 hello" });
  expect(bodies((await hub.agents.poll({ sessionId })).announcements)).toEqual(["once", "@task-07 hello"]);
});

test.skipIf(!hasPostgres)("hubs that share a PostgreSQL wake each other, also after losing it", async () => {
  const url = await postgres.createDatabase();
  const [one, two] = await Promise.all([1, 2].map(async () => start(await openPostgres(url, 5))));
  const agents = await Promise.all([one, two, one, two, one, two].map((hub) => hub.join()));
  expect(new Set(agents.map((agent) => agent.name)).size).toBe(6);
  const [a, b] = agents;
  const heard = new Promise((resolve) => two.hub.subscribe((signal) => signal.kind === "mail" && resolve(signal)));
  const [first, { announcementId }] = await Promise.all([b.send("poll"), a.send("announce", { body: "one" }), heard]);
  expect(bodies(first.announcements)).toEqual(["one"]);
  const waiting = b.send("poll", { have: [announcementId] });
  await postgres.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'");
  await a.send("announce", { body: "two" });
  expect(bodies((await waiting).announcements)).toEqual(["two"]);
});
