// What agents and the hub say to each other. Fields marked "added" are unknown to @korso/shepherd, which ignores them.
import { z } from "zod";

/** PostgreSQL cannot store NUL. */
export const text = (min: number, max: number): z.ZodString =>
  z
    .string()
    .min(min)
    .max(max)
    .regex(/^[^\0]*$/, "must not contain a NUL character");

export const MAX_BODY_LENGTH = 8192;
export const MAX_REPORT_PATHS = 500;
/** How many messages one reply carries. */
export const MAIL_PAGE = 200;
/** A year. A longer life is cut to this. */
export const MAX_TTL_SECONDS = 365 * 24 * 3600;

const Id = z.guid().toLowerCase();
const MessageIds = z.array(z.int()).max(10_000);

export const Claim = z.object({
  workItemId: Id,
  agentName: z.string(),
  human: z.string(),
  intent: z.string(),
  pathGlobs: z.array(z.string()),
  expiresAt: z.string(),
});
export type Claim = z.infer<typeof Claim>;

export const Announcement = z.object({
  id: z.int(),
  fromAgentName: z.string(),
  fromHuman: z.string(),
  body: z.string(),
  targetAgentName: z.string().nullable(),
  createdAt: z.string(),
  /** Added: a person wrote it at the board. */
  fromPerson: z.boolean().optional(),
});
export type Announcement = z.infer<typeof Announcement>;

const ChangeKind = z.enum(["committed", "uncommitted"]);

export const ChangeRecord = z.object({
  agentName: z.string(),
  human: z.string(),
  branch: z.string(),
  kind: ChangeKind,
  commitSha: z.string().nullable(),
  message: z.string().nullable(),
  paths: z.array(z.string()),
  authorIsLive: z.boolean(),
  authorLastActiveAt: z.string(),
  updatedAt: z.string(),
});
export type ChangeRecord = z.infer<typeof ChangeRecord>;

export const ChangeReport = z.object({
  branch: text(0, 512),
  baseBranch: text(0, 512),
  head: text(0, 512),
  truncated: z.boolean().optional(),
  entries: z
    .array(
      z.object({
        kind: ChangeKind,
        sha: z
          .string()
          .regex(/^[0-9a-f]{4,64}$/)
          .nullable(),
        message: text(0, 4096).nullable(),
        paths: z.array(text(1, 1024)).min(1).max(MAX_REPORT_PATHS),
      }),
    )
    .max(600),
});
export type ChangeReport = z.infer<typeof ChangeReport>;

const Announcements = z.array(Announcement).default([]);

export const Landscape = z.object({
  conflicts: z.array(Claim),
  activeClaims: z.array(Claim),
  yourClaims: z.array(Claim).default([]),
  announcements: Announcements,
  changeRecords: z.array(ChangeRecord).default([]),
  /** Added, in a compact reply: the lengths that the lists would have had. */
  totals: z.object({ conflicts: z.int(), activeClaims: z.int(), changeRecords: z.int() }).optional(),
});
export type Landscape = z.infer<typeof Landscape>;

export const WorkInput = z.object({
  intent: text(1, 2048),
  pathGlobs: z.array(text(1, 512)).min(1).max(64),
  ttlSeconds: z.int().positive().optional(),
});

export const DoneInput = z.object({ workItemId: Id });

export const AnnounceInput = z.object({
  body: text(1, MAX_BODY_LENGTH),
  target: text(1, 256).nullish(),
  targetAgentName: text(0, 256).nullish(),
  toAdmin: z.boolean().optional(),
});

const Session = z.object({ sessionId: Id });

const Call = Session.extend({
  /** Added: messages in the reply stay pending until a heartbeat acknowledges them. */
  holdAnnouncements: z.boolean().optional(),
});

const Look = Call.extend({
  changeReport: ChangeReport.optional(),
  /** Added: list what concerns the caller, and count the rest. */
  compact: z.boolean().optional(),
});

export const requests = {
  join: z.object({
    workspace: text(1, 256),
    repo: text(1, 256),
    branch: text(1, 256),
    human: text(1, 256),
    program: text(1, 256),
    model: text(1, 256).optional(),
    /** Added: joining again with the same key gives the same session, name, claims and mail. */
    resumeKey: text(16, 256).optional(),
    /** Added: resume without the claims. */
    releaseClaims: z.boolean().optional(),
    /** Added: the name to take if it is free, in place of one made from `human`. */
    preferredName: z
      .string()
      .regex(/^[A-Za-z0-9][A-Za-z0-9-]{0,63}$/)
      .optional(),
    /** Added: how many of the last two days' broadcasts a new agent gets. */
    backlog: z.int().nonnegative().optional(),
    /** Added: `owner/name` and first commit, which tell unrelated repositories of one name apart. */
    lineage: z.object({ origin: text(1, 256), rootCommit: text(1, 64) }).optional(),
  }),
  work: Look.extend(WorkInput.shape),
  sync: Look,
  done: Call.extend(DoneInput.shape),
  announce: Call.extend(AnnounceInput.shape).extend({
    /** Added: a repeat with the same key stores nothing new. */
    dedupeKey: text(1, 128).optional(),
  }),
  heartbeat: Session.extend({
    changeReport: ChangeReport.optional(),
    deliverAnnouncements: z.boolean().optional(),
    ackAnnouncementIds: MessageIds.optional(),
    /** Added: the agent did something since the last beat, which renews its claims. */
    active: z.boolean().optional(),
  }),
  /** Added: waits until there is a message that is not in `have`, or the claims are no longer those of `claimsTag`. */
  poll: Session.extend({
    have: MessageIds.optional(),
    /** Empty to get all claims; absent to get none. */
    claimsTag: text(0, 64).optional(),
    waitSeconds: z.number().min(0).max(60).optional(),
  }),
  leave: Session.extend({
    /** Added: also gives up the name, the claims and the changed paths, and so leaves the board. */
    forGood: z.boolean().optional(),
  }),
};

export const replies = {
  join: z.object({
    agentName: z.string(),
    sessionId: Id,
    latestClientVersion: z.string().optional(),
    minimumClientVersion: z.string().optional(),
    /** Added: this hub knows the added fields and `poll`. */
    push: z.boolean().optional(),
  }),
  work: z.object({ workItemId: Id, landscape: Landscape, agentName: z.string().optional() }),
  sync: z.object({ landscape: Landscape, agentName: z.string().optional() }),
  /** `released` is added: false when the id was not an open claim of the caller. */
  done: z.object({ ok: z.literal(true), announcements: Announcements, released: z.boolean().optional() }),
  announce: z.object({
    ok: z.literal(true),
    announcementId: z.int(),
    announcements: Announcements,
    /** Added: the recipient is away, and gets the message if it comes back. */
    recipientAway: z.boolean().optional(),
  }),
  heartbeat: z.object({ ok: z.literal(true), announcements: Announcements }),
  poll: z.object({
    agentName: z.string(),
    announcements: Announcements,
    /** Everyone's claims in the repository: all of them when `removed` is null, else the difference. */
    claims: z.object({ tag: z.string(), added: z.array(Claim), removed: z.array(Id).nullable() }).optional(),
  }),
  leave: z.object({ ok: z.literal(true) }),
};

export type Operation = keyof typeof requests;
export type RequestOf<Name extends Operation> = z.infer<(typeof requests)[Name]>;
export type ReplyOf<Name extends Operation> = z.infer<(typeof replies)[Name]>;

/** What an agent can do, in this process (`Hub.agents`) or over HTTP (`remoteHub`). A refusal is a Fault. */
export type AgentOperations = {
  [Name in Operation]: (request: RequestOf<Name>, signal?: AbortSignal) => Promise<ReplyOf<Name>>;
};
