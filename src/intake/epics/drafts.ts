// The draft of an epic: an agent writes it, and only the operator's approval turns it into issues.
import { sql } from "kysely";
import type { Migration } from "../../base/database";
import { Fault } from "../../base/errors";
import type { Issue } from "../../forge/issues/types";
import { issueForge, MAX_LISTED, type Parts } from "../issues/parts";
import { findCycle } from "./graph";
import type { DraftContent, EpicDraft } from "./wire";

declare module "../../base/database" {
  interface Tables {
    /** `facts` is an EpicDraft as JSON. */
    epic_drafts: { sessionId: string; facts: string };
  }
}

export const draftsTable: Migration = {
  name: "epic-drafts-1",
  up: (db) =>
    sql`CREATE TABLE epic_drafts (sessionId TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE, facts TEXT NOT NULL)`.execute(
      db,
    ),
};

function checkEdges({ children }: DraftContent): void {
  const refuse = (message: string): Fault => new Fault(400, "invalid_input", message);
  const edges = new Map<string, string[]>();
  for (const { key, blockedBy } of children) {
    if (edges.has(key)) throw refuse(`Two children have the key "${key}".`);
    edges.set(key, blockedBy);
  }
  for (const [key, blockedBy] of edges) {
    const unknown = blockedBy.find((other) => !edges.has(other));
    if (unknown) throw refuse(`"${key}" is blocked by "${unknown}", but no child has that key.`);
  }
  const cycle = findCycle(edges);
  if (cycle) throw refuse(`These children wait for each other: ${cycle.join(" <- ")}.`);
}

function section(heading: string, points: string[]): string {
  return points.length > 0
    ? `## ${heading}\n\n${points.map((point) => `- ${point.replace(/\s+/g, " ")}`).join("\n")}`
    : "";
}

export class Drafts {
  constructor(private readonly parts: Parts) {}

  async find(sessionId: string): Promise<EpicDraft | null> {
    const rows = this.parts.herd.context.db.selectFrom("epic_drafts").select("facts");
    const row = await rows.where("sessionId", "=", sessionId).executeTakeFirst();
    return row ? JSON.parse(row.facts) : null;
  }

  write(sessionId: string, content: DraftContent): Promise<EpicDraft> {
    checkEdges(content);
    return this.parts.herd.serial.run(`draft ${sessionId}`, async () => {
      const { status = "draft", revision = 0 } = (await this.find(sessionId)) ?? {};
      if (status !== "draft")
        throw new Fault(409, "draft_approved", "The draft has been approved, so it cannot change.");
      const unfiled = { materializedChildren: {}, parentNumber: null, parentUrl: null };
      return this.save({ ...content, ...unfiled, sessionId, status, revision: revision + 1 });
    });
  }

  /** After a failure it may be called again, and files nothing twice. */
  approve(sessionId: string, repoPath: string, revision?: number): Promise<EpicDraft> {
    return this.parts.herd.serial.run(`draft ${sessionId}`, async () => {
      const draft = await this.find(sessionId);
      if (!draft) throw new Fault(404, "draft_not_found", "The session has written no draft yet.");
      if (draft.status === "approved") return draft;
      if ((revision ?? draft.revision) !== draft.revision) {
        throw new Fault(409, "draft_changed", "The agent has rewritten the draft. Read it again.");
      }
      const approved = await this.materialize(draft, repoPath);
      await this.parts.herd.tell(sessionId, "epic", `Its draft was filed as the epic #${approved.parentNumber}.`);
      return approved;
    });
  }

  private async materialize(draft: EpicDraft, repoPath: string): Promise<EpicDraft> {
    const { issues } = await issueForge(this.parts, repoPath);
    // An issue whose answer was lost is known again by its mark.
    const recent = draft.status === "materializing" ? (await issues.list({ limit: MAX_LISTED })).issues : [];
    const file = async (name: string | number, title: string, parts: string[]): Promise<Issue> => {
      const mark = `<!-- shepherd-draft ${draft.sessionId} ${name} -->`;
      const body = [...parts, mark].filter(Boolean).join("\n\n");
      return recent.findLast((issue) => issue.body.includes(mark)) ?? issues.create({ title, body });
    };
    await this.save(Object.assign(draft, { status: "materializing" }));
    const numbers = new Map(Object.entries(draft.materializedChildren));
    for (const [index, { key, title, body, acceptanceCriteria }] of draft.children.entries()) {
      if (numbers.has(key)) continue;
      numbers.set(key, (await file(index, title, [body, section("Acceptance criteria", acceptanceCriteria)])).number);
      await this.save(Object.assign(draft, { materializedChildren: Object.fromEntries(numbers) }));
    }
    const numberOf = (key: string): number => numbers.get(key) ?? 0;
    const children = draft.children.map(({ key, blockedBy }) => ({
      number: numberOf(key),
      blockedBy: [...new Set(blockedBy)].map(numberOf),
    }));
    const lines = children.map(({ number, blockedBy }) =>
      [`#${number}`, blockedBy.map((other) => `#${other}`).join(", ")].filter(Boolean).join(" <- "),
    );
    const { title, body, acceptanceCriteria, nonGoals } = draft.parent;
    // The graph comes first, where no fence that the body leaves open can swallow it.
    const graph = ["```epic-dag", ...lines, "```"].join("\n");
    const sections = [section("Acceptance criteria", acceptanceCriteria), section("Non-goals", nonGoals)];
    const parent = await file("parent", title, [graph, body, ...sections]);
    await issues.adopt(parent.number, children);
    return this.save({ ...draft, status: "approved", parentNumber: parent.number, parentUrl: parent.url });
  }

  private async save(draft: EpicDraft): Promise<EpicDraft> {
    const { db, events } = this.parts.herd.context;
    await db
      .replaceInto("epic_drafts")
      .values({ sessionId: draft.sessionId, facts: JSON.stringify(draft) })
      .execute();
    events.publish("session:epic-draft", draft);
    return draft;
  }
}
