import { z } from "zod";
import { route, type SocketRoutes } from "../base/routes";
import { connectTerminal, startTerminal } from "../terminal/client";
import { CLOSE_GONE } from "../terminal/pty-frames";
import { attachViewer, viewerOptions } from "../terminal/viewer";
import { sessionCell } from "./confinement/cells";
import { confineProgram } from "./confinement/confine";
import type { Herd } from "./herd";
import { shellProgram } from "./sessions/launch";
import { socketPath } from "./sessions/terminal";
import { Ok } from "./wire";

export function terminalRoutes(herd: Herd) {
  return {
    "POST /api/sessions/:id/shell": route({
      summary: "Open a shell in the worktree beside the agent, unless one runs; view it at /pty/:id?shell=1",
      scope: "full",
      response: Ok,
      handle({ params }) {
        const session = herd.task(params.id);
        return herd.exclusive(session, async () => {
          const path = socketPath(herd, session.id, "shell");
          let shell = await connectTerminal(path);
          if (shell?.state.exit) await shell.close();
          if (!shell || shell.state.exit) {
            shell = await startTerminal({
              // What the agent wrote runs in this shell too, through git or a build.
              ...(await confineProgram(herd, sessionCell(herd, session, "shell"), shellProgram(herd, session))),
              socketPath: path,
              cwd: session.record.worktreePath,
            });
          }
          shell.disconnect();
          return { ok: true as const };
        });
      },
    }),
    "GET /api/sessions/:id/screen": route({
      summary: "The terminal's last lines as plain text, such as the log of a setup that failed",
      scope: "full",
      agents: "family",
      query: z.object({ lines: z.coerce.number().int().min(1).max(5000).default(100) }),
      response: z.object({ text: z.string().nullable().describe("Null when the terminal is gone") }),
      handle: async ({ params, query }) => ({
        text: (await herd.active(params.id).terminal?.text(query.lines)) ?? null,
      }),
    }),
  };
}

export function terminalSockets(herd: Herd): SocketRoutes {
  return {
    "/pty/:id": {
      summary: "A session's terminal; with ?shell=1, the shell beside it",
      scope: "full",
      open(socket, { params, url }) {
        const session = herd.findLive(params.id);
        if (!session) {
          socket.close(CLOSE_GONE, "no such active session");
          return {};
        }
        const which = url.searchParams.has("shell") ? "shell" : "agent";
        return attachViewer(socketPath(herd, session.id, which), socket, viewerOptions(url));
      },
    },
  };
}
