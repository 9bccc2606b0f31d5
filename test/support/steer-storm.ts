import { readdirSync } from "node:fs";
import type { TestHerd } from "./herd";
import { until } from "./until";

const BATCH = 20;

/**
 * Sends `count` many-lined steers in batches. Each batch goes to an agent that is idle, then streaming, then opening a
 * permission menu, and the server is killed in the middle of it. Every menu is refused, so a file that one would have
 * made shows that a steer answered it.
 */
export async function steerStorm(herd: TestHerd, agentProvider: string, count: number) {
  const { api, server } = herd;
  const { id, worktreePath } = await herd.start("SAY: ready", { agentProvider });
  await herd.rested(id);
  const params = { id };
  const mark = (n: number) => `<steer ${n}>`;
  let [kills, menus] = [0, 0];

  function script(n: number) {
    if (n % BATCH === 3) return "STREAM: 40 20";
    if (n % BATCH !== 12) return "SAY: noted";
    const cmd = `touch approved-${n}`;
    const escalated = { cmd, sandbox_permissions: "require_escalated", justification: "May I?" };
    return agentProvider === "claude" ? `RUN: ${cmd}` : `TOOL: exec_command ${JSON.stringify(escalated)}`;
  }

  async function refuseMenu() {
    const block = (await api.call("GET /api/blocks"))[id];
    const refusal = block?.options.find((option) => option.label.startsWith("No"));
    if (!block || !refusal) return;
    const answered = api.call("POST /api/sessions/:id/answer", {
      params,
      body: { answer: refusal.label, block: block.id },
    });
    await answered.then(
      () => menus++,
      (error) => error.code === "prompt_changed" || Promise.reject(error),
    );
  }

  const pendingAtMost = (most: number) =>
    until(`at most ${most} steers wait`, async () => {
      await refuseMenu();
      const { pendingSteers, phase } = await herd.show(id);
      return pendingSteers <= most && (most > 0 || phase === "idle");
    }).catch(() => herd.when(id, () => false));

  for (let first = 0; first < count; first += BATCH) {
    for (let n = first; n < first + BATCH; n++) {
      const filler = n % 2 ? "and a second line" : `${"a long line of words ".repeat(20)}\n`.repeat(4);
      await herd.steer(id, `${mark(n)}\n${filler}\n${script(n)}`);
      // In every other batch the menu is certain to open; in the rest it races the steers behind it.
      if (n % BATCH === 12 && first % (2 * BATCH) === 0) await pendingAtMost(0);
    }
    await pendingAtMost(1 + ((kills * 7) % (BATCH - 2)));
    await server.kill9();
    kills++;
    await server.restart();
    await pendingAtMost(0);
  }
  await herd.steer(id, "SAY: that was the last");
  await herd.rested(id);

  const conversation = await herd.modelRequest("that was the last");
  const all = Array.from({ length: count }, (_, n) => n);
  const times = (n: number) => conversation.split(mark(n)).length - 1;
  return {
    kills,
    menus,
    lost: all.filter((n) => times(n) === 0),
    doubled: all.filter((n) => times(n) > 1),
    outOfOrder: all.filter(
      (n) => n > 0 && times(n) > 0 && conversation.indexOf(mark(n)) < conversation.indexOf(mark(n - 1)),
    ),
    undelivered: (await herd.steers(id))
      .filter((steer) => steer.state !== "delivered")
      .map((steer) => steer.text.slice(0, 12)),
    approvedBySteer: readdirSync(worktreePath).filter((name) => name.startsWith("approved")).length,
  };
}
