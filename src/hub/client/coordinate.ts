// The four tools that call the hub. Each gives its text; the messages that it learns of go to the mailbox.
import { realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { isWithin } from "../../base/files";
import type { ChangeReport, Landscape } from "../wire";
import { describeChanges } from "./change-report";
import type { Connection, Joined } from "./connection";
import { attempt } from "./local-files";
import { renderLandscape } from "./render-landscape";
import { oneLine } from "./render-messages";
import type { InputOf } from "./tools";

const OPTIONS = { holdAnnouncements: true, compact: true };

/** Says what only this machine knows: where the root is, and that a name is a folder's. */
function fromRoot(root: string, given: string): string {
  const trimmed = given.trim();
  if (trimmed.startsWith("!/")) return `!${fromRoot(root, trimmed.slice(1))}`;
  const glob = isAbsolute(trimmed) && isWithin(root, trimmed) ? relative(root, trimmed) || "**" : trimmed;
  // For a confined session this runs outside the sandbox, and must tell nothing of what lies beyond the checkout.
  const path = attempt(() => realpathSync(join(root, glob)));
  const isFolder =
    glob &&
    !glob.endsWith("/") &&
    path &&
    attempt(() => isWithin(realpathSync(root), path) && statSync(path).isDirectory());
  return isFolder ? `${glob}/` : glob;
}

async function view(
  session: Connection,
  joined: Joined,
  landscape: Landscape,
  globs: string[],
  report?: ChangeReport,
): Promise<string> {
  session.learn(joined, landscape);
  const changes = await describeChanges(session.history, report?.baseBranch, landscape.changeRecords, globs);
  return renderLandscape(landscape, changes);
}

export const coordinate = {
  work(session: Connection, input: InputOf<"work">): Promise<string> {
    const claim = { ...input, pathGlobs: input.pathGlobs.map((glob) => fromRoot(session.root, glob)) };
    return session.call(async (joined) => {
      const changeReport = await session.report(joined, claim);
      const reply = await session.hub.work({ ...claim, ...OPTIONS, sessionId: joined.sessionId, changeReport });
      const head = `You are ${oneLine(reply.agentName ?? joined.agentName, 70)}. Claimed; call \`done\` when you finish.\nworkItemId: ${reply.workItemId}`;
      return `${head}\n\n${await view(session, joined, reply.landscape, claim.pathGlobs, changeReport)}`;
    });
  },

  sync: (session: Connection): Promise<string> =>
    session.call(async (joined) => {
      const changeReport = await session.report(joined);
      const { landscape, agentName = joined.agentName } = await session.hub.sync({
        ...OPTIONS,
        sessionId: joined.sessionId,
        changeReport,
      });
      const globs = landscape.yourClaims.flatMap((claim) => claim.pathGlobs);
      return `You are ${oneLine(agentName, 70)}.\n\n${await view(session, joined, landscape, globs, changeReport)}`;
    }),

  async done(session: Connection, input: InputOf<"done">): Promise<string> {
    let attempts = 0;
    const reply = await session.call(({ sessionId }) => {
      attempts++;
      return session.hub.done({ ...input, ...OPTIONS, sessionId });
    });
    session.mailbox.receive(reply.announcements);
    if (reply.released === false && attempts === 1)
      return `You hold no claim ${input.workItemId}. \`sync\` lists yours.`;
    return `Released ${input.workItemId}.`;
  },

  async announce(session: Connection, input: InputOf<"announce">): Promise<string> {
    const dedupeKey = crypto.randomUUID();
    const reply = await session.call(({ sessionId }) =>
      session.hub.announce({ ...input, ...OPTIONS, sessionId, dedupeKey }),
    );
    session.mailbox.receive(reply.announcements);
    return `Sent as announcement ${reply.announcementId}.${reply.recipientAway ? " Its recipient is offline, and gets it when it is back." : ""}`;
  },
};
