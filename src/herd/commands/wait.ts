import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { followEvents } from "../../base/cli/follow";
import { systemClock } from "../../base/clock";
import type { HerdApi } from "../routes";
import type { Session } from "../wire";
import { type AnyFrame, isAbout } from "./events";
import { type Client, findSession, ifAllowed, type PullRequest, pullRequests, SESSION_ARGUMENT } from "./lookup";
import { doneReason, EXIT_CODES, reachedState, STATES, type State } from "./wait-states";

const TIMEOUT_EXIT_CODE = 9;

/** A working agent changes these many times a second, and no state depends on them. */
const PROGRESS_EVENTS = /^session:(activity|subagents|messages|edited|timeline|checkpoint)$/;
const PROGRESS_FIELDS = /^(activity|subagents|tokens|diffSize|updatedAt)$/;

/** An agent says that it is blocked a moment before it draws the menu, so the menu gets a second to appear. */
const UNDRAWN_HOLDS = ["blocked-generic", "blocked-awaiting-input"];
const MENU_READS = 20;
const MENU_READ_MS = 50;

const STATES_HELP = `
States and their exit codes:
  needs-input  10  a menu is open, or the turn ended on a question
  plan-ready   11  the plan is approved and waits to be released
  pr           12  the session has an open or merged pull request
  done         13  archived, merged or judged complete
  halted       14  stopped by the usage limit, the operator or an error
  idle         15  at rest with no steer pending; only when named in --until
  timeout       9  --timeout passed first`;

function parseStates(text: string, earlier: State[] = []): State[] {
  const states = text.split(",").map((word) => STATES.find((state) => state === word.trim().replace("_", "-")));
  if (states.includes(undefined)) throw new InvalidArgumentError(`The states are ${STATES.join(", ")}.`);
  return [...earlier, ...(states as State[])];
}

export const registerWait: Register = (program, cli) => {
  program
    .command("wait")
    .description("Block until a session reaches a state, and exit with that state's code")
    .argument(...SESSION_ARGUMENT)
    .option("--until <states>", "the states to wait for, separated by commas (default: all but idle)", parseStates)
    .option("--timeout <duration>", "give up after this long, such as 90s, 30m or 2h", parseDuration)
    .addHelpText("after", STATES_HELP)
    .action((reference: string, { until, timeout }: { until?: State[]; timeout?: number }) =>
      wait(cli, reference, until ?? STATES.filter((state) => state !== "idle"), timeout),
    );
};

async function wait(cli: Cli, reference: string, wanted: State[], timeoutMs: number | undefined): Promise<void> {
  const timedOut = new Promise<void>((resolve) => timeoutMs !== undefined && systemClock.after(timeoutMs, resolve));
  const connection = await cli.connect<HerdApi>("read");
  const { api } = connection;
  let session = await findSession(api, reference);
  const { id } = session;
  let pr: PullRequest | undefined;
  const lookedOnce = Promise.withResolvers<void>();

  const reached = followEvents(connection, async (happening) => {
    if (happening.kind === "frames" && !happening.frames.some((text) => matters(JSON.parse(text), id))) return;
    const [active, prs] = await Promise.all([api.call("GET /api/sessions"), pullRequests(api)]);
    session = active.find((candidate) => candidate.id === id) ?? { ...session, status: "archived", phase: "finished" };
    pr = prs[id] ?? (session.status === "archived" ? pr : undefined);
    const state = reachedState(session, pr, wanted);
    if (state) return { state, details: await detailsOf(api, state, session, pr) };
    lookedOnce.resolve();
  });
  // A state that already holds wins over even the shortest timeout.
  const outcome = await Promise.race([reached, Promise.all([timedOut, lookedOnce.promise]).then(() => null)]);

  const state = outcome?.state ?? "timeout";
  const { desig } = session;
  const status = !outcome && session.connection?.state === "disconnected" ? "disconnected" : session.status;
  const brief = pr?.number === undefined ? undefined : { number: pr.number, url: pr.url, state: pr.state };
  const { question, haltReason, reason } = outcome?.details ?? {};
  const why = (question ?? haltReason ?? reason ?? (outcome ? pr?.url : status))?.replace(/\s+/g, " ");
  cli.print(
    { state, session: id, desig, status, ...outcome?.details, pr: brief },
    () => `${desig} ${state}${why ? `: ${why}` : ""}`,
  );
  process.exitCode = outcome ? EXIT_CODES[outcome.state] : TIMEOUT_EXIT_CODE;
}

function matters(frame: AnyFrame, id: string): boolean {
  if (!isAbout(frame, id) || PROGRESS_EVENTS.test(frame.event)) return false;
  return !frame.data?.changes || Object.keys(frame.data.changes).some((field) => !PROGRESS_FIELDS.test(field));
}

interface Details {
  hold?: string | null;
  question?: string;
  options?: string[];
  haltReason?: string | null;
  reason?: string | null;
  summary?: string | null;
}

async function detailsOf(api: Client, state: State, session: Session, pr: PullRequest | undefined): Promise<Details> {
  if (state === "halted") return { haltReason: session.haltReason };
  if (state === "done") {
    const reason = doneReason(session, pr);
    return reason === "complete" ? { reason, summary: session.autopilotQuestion } : { reason };
  }
  if (state !== "needs-input") return {};
  for (let reads = 1; ; reads++) {
    const prompt = await promptOf(api, session);
    if (reads === MENU_READS || !UNDRAWN_HOLDS.includes(prompt.hold ?? "")) return prompt;
    await Bun.sleep(MENU_READ_MS);
  }
}

async function promptOf(api: Client, session: Session): Promise<Details> {
  const [holds, blocks, questions] = await Promise.all([
    api.call("GET /api/holds"),
    ifAllowed(api.call("GET /api/blocks")),
    ifAllowed(api.call("GET /api/questions")),
  ]);
  const [block, asked] = [blocks?.[session.id], questions?.[session.id]];
  return {
    hold: holds[session.id]?.code ?? null,
    question: asked?.text ?? block?.title ?? session.autopilotQuestion ?? undefined,
    options: block?.options.map((option) => option.label) ?? asked?.options,
  };
}
