import { expect, test } from "bun:test";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";
import { gitSync } from "../support/scratch";
import { until } from "../support/until";
import { seed, signals } from "./seed";

test("a correction becomes a proposal, and only an approved rule reaches the next agent's model", async () => {
  await using herd = await startHerd({ env: { SHEPHERD_OPERATOR_LANGUAGE: "de" }, files: { "CLAUDE.md": "# Notes" } });
  const { api, repo, server } = herd;
  const query = { repo };
  const { id } = await pullHelpers(herd).withCommit({ "a.txt": "a" });
  await herd.steer(id, "Use pnpm here.");
  const reply = await until("the steer is a signal", async () => (await api.call("GET /api/signals", { query }))[0]);
  expect(reply).toMatchObject({ kind: "reply", sessionId: id, payload: "Use pnpm here." });
  expect((await server.cli(["learnings", "distill", "--repo", repo])).stderr).toContain("needs 5 signals");

  seed(server.stateDir, "signals", signals(repo, "critic", 4, 2));
  const draft = (rule: string, evidence: string) => ({ rule, rationale: "It recurs.", evidence: [evidence] });
  herd.model.role("distiller", {
    additions: [
      draft("Install with pnpm.", reply.id),
      draft("Update the changelog.", "critic-0"),
      draft("Made up.", "x"),
    ],
  });
  await api.call("POST /api/learnings/distill", { query });
  await until("it ends", async () => !(await api.call("GET /api/learnings", { query })).distiller.running);
  const [approved, ...waiting] = (await server.cli(["learnings", "pending"])).json;
  expect(waiting.map(({ rule }) => rule)).toEqual(["Update the changelog."]);
  await server.cli(["learnings", "approve", approved.id]);

  const next = await herd.start("The next task");
  const request = await herd.modelRequest("The next task");
  expect(request).toContain("- Install with pnpm.");
  expect(request).toContain("Write to the operator in German.");
  expect(request).not.toContain("Update the changelog.");
  await herd.rested(next.id);
  await server.cli(["archive", next.desig]);
  await until(
    "its use is counted",
    async () => (await api.call("GET /api/learnings", { query })).learnings[0].helpfulCount === 1,
  );

  expect((await server.cli(["learnings", "promote", waiting[0].id])).stderr).toContain("is proposed");
  expect((await server.cli(["learnings", "promote", approved.id])).json).toMatchObject({ status: "promoted" });
  const branch = gitSync(repo, "for-each-ref", "--format=%(refname)", "refs/heads/shepherd/learning-*");
  expect(gitSync(repo, "show", `${branch}:CLAUDE.md`)).toBe("# Notes\n\n## House rules\n\n- Install with pnpm.");
});
