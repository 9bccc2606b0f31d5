import { collect } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { followEvents } from "../../base/cli/follow";
import { writeRaw } from "../../base/cli/output";
import type { HerdApi } from "../routes";
import { type Client, findSession, pullRequests } from "./lookup";

export interface AnyFrame {
  event: string;
  data?: { id?: unknown; sessionId?: unknown; changes?: object } | null;
}

export function isAbout({ data }: AnyFrame, sessionId: string): boolean {
  return data?.id === sessionId || data?.sessionId === sessionId;
}

export const registerEvents: Register = (program, cli) => {
  program
    .commandsGroup("Follow:")
    .command("events")
    .description("Stream the server's events")
    .command("tail")
    .summary("Print a snapshot, then every event, as one JSON document a line")
    .description(
      "Print a snapshot, then every event, as one JSON document a line. After a lost connection it reconnects and prints a new snapshot.",
    )
    .option("--session <session>", "only what concerns this session")
    .option("--event <prefix>", "only events whose name starts with this; can be repeated", collect)
    .option("--no-snapshot", "leave out the snapshots")
    .action(async (flags: { session?: string; event?: string[]; snapshot: boolean }) => {
      process.on("SIGINT", () => process.exit(0));
      const connection = await cli.connect<HerdApi>("read");
      const id = flags.session === undefined ? null : (await findSession(connection.api, flags.session)).id;
      const isWanted = (text: string): boolean => {
        const frame: AnyFrame = JSON.parse(text);
        return (flags.event?.some((prefix) => frame.event.startsWith(prefix)) ?? true) && (!id || isAbout(frame, id));
      };
      await followEvents(connection, async (happening) => {
        const lines = happening.kind === "frames" ? happening.frames.filter(isWanted) : [];
        if (happening.kind === "connected" && flags.snapshot) lines.push(await snapshot(connection.api, id));
        if (lines.length > 0) writeRaw(`${lines.join("\n")}\n`);
      });
    });
};

async function snapshot(api: Client, only: string | null): Promise<string> {
  const [sessions, holds, git] = await Promise.all([
    api.call("GET /api/sessions"),
    api.call("GET /api/holds"),
    pullRequests(api),
  ]);
  const isKept = (id: string): boolean => only === null || id === only;
  const narrow = (byId: object): object => Object.fromEntries(Object.entries(byId).filter(([id]) => isKept(id)));
  const data = { sessions: sessions.filter(({ id }) => isKept(id)), holds: narrow(holds), git: narrow(git) };
  return JSON.stringify({ event: "snapshot", data });
}
