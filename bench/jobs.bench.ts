// The plan gate through the server, with the real CLIs as agent and reviewer.
import { PROVIDERS, startHerd, type TestHerd } from "../test/support/herd";
import { until } from "../test/support/until";
import { type Figure, percentile } from "./measure";

const ROUNDS = 5;
const APPROVAL = JSON.stringify({ decision: "approved", summary: "Sound" });
const PLANS = { small: "echo 'One step'", "200 KB": "yes 'One of many steps.' | head -c 200000" };

/** The times from asking for a review to the reviewer's first request, and from its verdict to the hold. */
async function review(herd: TestHerd, agentProvider: string, writePlan: string): Promise<[number, number]> {
  const gate = crypto.randomUUID();
  herd.model.role("planner", `HOLD: ${gate}\nRESULT: ${APPROVAL}`);
  using events = await herd.server.events();
  const seen = new Map<string, number>();
  events.socket.addEventListener("message", ({ data }) => {
    const mark = ["session:plangate-reviewing", "plan-ready"].find((word) => data.includes(word));
    if (mark && !seen.has(mark)) seen.set(mark, Date.now());
  });
  const since = herd.model.requests.at(-1)?.seq ?? 0;
  const { id } = await herd.start(`RUN: ${writePlan} > .shepherd-plan.md`, { planGateEnabled: true, agentProvider });
  const asked = await until("the reviewer asks", () => herd.model.requests.find((it) => it.seq > since && it.role));
  herd.model.release(gate);
  const readyAt = await until("the plan is ready", () => seen.get("plan-ready"));
  const [job] = await herd.api.call("GET /api/jobs");
  await herd.api.call("DELETE /api/sessions/:id", { params: { id } });
  return [asked.at - (seen.get("session:plangate-reviewing") ?? Number.NaN), readyAt - (job?.endedAt ?? Number.NaN)];
}

export default async function (): Promise<Figure[]> {
  await using herd = await startHerd();
  const figures: Figure[] = [];
  for (const provider of PROVIDERS) {
    for (const [size, writePlan] of Object.entries(PLANS)) {
      const runs: [number, number][] = [];
      for (let round = 0; round < (size === "small" ? ROUNDS : 1); round++) {
        runs.push(await review(herd, provider, writePlan));
      }
      const [starts, verdicts] = [runs.map(([start]) => start), runs.map(([, verdict]) => verdict)];
      figures.push(
        {
          name: `${provider}, ${size} plan: verdict accepted, to plan_ready at a client (worst of ${runs.length})`,
          value: `${(Math.max(...verdicts) / 15_000).toFixed(4)}x (${Math.max(...verdicts)} ms)`,
          baseline: "a poll every 15 s",
          target: "≤ 200 ms",
        },
        {
          name: `${provider}, ${size} plan: review asked for, to the reviewer's first request`,
          value: `${percentile(starts, 0.5)} ms`,
        },
      );
    }
  }
  return figures;
}
