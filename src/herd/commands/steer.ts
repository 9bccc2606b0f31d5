import type { Command } from "commander";
import { collect, textArgument } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import type { Connection } from "../../base/cli/connection";
import { followEvents } from "../../base/cli/follow";
import { note, table, timeText } from "../../base/cli/output";
import { Fault } from "../../base/errors";
import type { HerdApi } from "../routes";
import type { Steer, WaitingFor } from "../wire";
import { openSession, SESSION_ARGUMENT } from "./lookup";
import { IMAGE_FLAG, sendOnce, upload } from "./sending";

const WAITING_TEXT: Record<WaitingFor, string> = {
  starting: "the agent is starting",
  "no-agent": "no agent is running",
  halted: "the session is halted",
  menu: "a menu is open",
  draft: "someone's draft is in the composer",
  screen: "the agent shows no composer yet",
  receipt: "typed, and not yet acknowledged",
  "earlier-steer": "an earlier steer goes first",
};

/** These last until a person acts, so whoever waits is told. */
const NEEDS_A_PERSON: (WaitingFor | null)[] = ["no-agent", "halted", "menu", "draft"];

/** Enough of an id to tell a session's steers apart. */
const SHORT_ID_LENGTH = 8;

function stateText({ state, waitingFor, error }: Steer): string {
  if (state === "waiting") return waitingFor ? `queued (${WAITING_TEXT[waitingFor]})` : "queued";
  if (state === "sent") return "typed, with no acknowledgement to be had";
  return error ? `${state} (${error})` : state;
}

interface SteerFlags {
  wait?: boolean;
  command?: boolean;
  image?: string[];
}

export const registerSteer: Register = (program, cli) => {
  program
    .command("steer")
    .summary("Send an agent a message")
    .description(
      "Send an agent a message. It is stored at once, and typed as soon as that cannot hit a menu or someone's draft.",
    )
    .argument(...SESSION_ARGUMENT)
    .argument("<text>", "the message; - reads it from stdin")
    .option("--wait", "return only once the agent has it, and fail if it never does")
    .option("--command", "send it as a / or ! command (default: only a / command that the agent has)")
    .option("--no-command", "send it as text, whatever it starts with")
    .option(...IMAGE_FLAG, collect)
    .action((reference: string, text: string, flags: SteerFlags) => steer(cli, reference, text, flags));

  registerSteers(program.command("steers").description("List a session's steers, or cancel one"), cli);

  program
    .command("answer")
    .description("Answer the menu on a session's screen, or the question that ended its turn")
    .argument(...SESSION_ARGUMENT)
    .argument("<answer>", "an option's number or label, or free text; - reads it from stdin")
    .option("--block <id>", "refuse unless this menu is still the one on screen (`block.id` of `sessions show`)")
    .action(async (reference: string, argument: string, { block }: { block?: string }) => {
      const answer = await textArgument(argument, "answer");
      const { api, session, params } = await openSession(cli, reference);
      await api.call("POST /api/sessions/:id/answer", { params, body: { answer, block } });
      cli.print({ ok: true, ...params }, () => `answered ${session.desig}`);
    });
};

async function steer(cli: Cli, reference: string, argument: string, flags: SteerFlags): Promise<void> {
  const text = await textArgument(argument, "message");
  const { connection, api, session, params } = await openSession(cli, reference);
  const body = { text, command: flags.command, images: await upload(api, flags.image) };
  const queued = await sendOnce((headers) => api.call("POST /api/sessions/:id/reply", { params, body, headers }));
  const latest = flags.wait ? await settled(connection, queued.steer) : queued.steer;
  const ok = latest.state !== "failed" && latest.state !== "cancelled";
  cli.print({ ok, ...params, steer: latest }, () => (ok ? `steer for ${session.desig}: ${stateText(latest)}` : ""));
  if (!ok) throw new Fault(409, "steer_undelivered", `The steer did not reach ${session.desig}: ${stateText(latest)}`);
}

function settled(connection: Connection<HerdApi>, { id: steerId, sessionId: id }: Steer): Promise<Steer> {
  let told: WaitingFor | null = null;
  const concerns = (frame: string): boolean => frame.includes(steerId) || frame.includes('"session:archived"');
  return followEvents(connection, async (happening) => {
    if (happening.kind === "frames" && !happening.frames.some(concerns)) return;
    const steer = await connection.api.call("GET /api/sessions/:id/steers/:steerId", { params: { id, steerId } });
    if (steer.state !== "waiting") return steer;
    if (steer.waitingFor !== told && NEEDS_A_PERSON.includes(steer.waitingFor)) note(stateText(steer));
    told = steer.waitingFor;
  });
}

function registerSteers(steers: Command, cli: Cli): void {
  steers
    .command("list", { isDefault: true })
    .description("List a session's newest steers, with the state of each")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { api, params } = await openSession(cli, reference);
      const found = await api.call("GET /api/sessions/:id/steers", { params });
      const rows = found.map((it) => [
        it.id.slice(0, SHORT_ID_LENGTH),
        timeText(it.createdAt),
        it.source,
        stateText(it),
        it.text,
      ]);
      cli.print(found, () => table(["ID", "TIME", "FROM", "STATE", "TEXT"], rows, "no steers"));
    });

  steers
    .command("cancel")
    .description("Cancel a steer that has not been typed yet, or dismiss one that failed")
    .argument(...SESSION_ARGUMENT)
    .argument("<steer>", "its id, as `shepherd steers list` shows it")
    .action(async (reference: string, given: string) => {
      const { api, params } = await openSession(cli, reference);
      const found = await api.call("GET /api/sessions/:id/steers", { params });
      const steerId = found.find(({ id }) => id.slice(0, SHORT_ID_LENGTH) === given)?.id ?? given;
      await api.call("DELETE /api/sessions/:id/steers/:steerId", { params: { ...params, steerId } });
      cli.print({ ok: true, ...params, steerId }, () => `cancelled ${given}`);
    });
}
