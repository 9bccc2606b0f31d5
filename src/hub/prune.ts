import type { Core } from "./core";

const HISTORY_MS = 30 * 24 * 3600_000;

/** Drops what can no longer be shown. The chat and undelivered mail are kept. */
export async function prune({ db, clock, rules }: Core): Promise<void> {
  const now = clock.now();
  await db
    .deleteFrom("hub_claims")
    .where("expires_at", "<", now - HISTORY_MS)
    .execute();
  await db
    .deleteFrom("hub_claim_areas")
    .where(({ exists, selectFrom }) =>
      exists(selectFrom("hub_claims").select("id").whereRef("id", "=", "owner_id").where("expires_at", "<", now)),
    )
    .execute();
  const longestMs = Math.max(rules.commitTtlSeconds, rules.uncommittedGraceSeconds) * 1000;
  await db.transaction().execute(async (transaction) => {
    const gone = await transaction
      .updateTable("hub_agents")
      .set({ report_digest: "" })
      .where("seen_at", "<", now - longestMs)
      .where("report_digest", "!=", "")
      .returning("id")
      .execute();
    for (const { id } of gone) await transaction.deleteFrom("hub_changes").where("agent_id", "=", id).execute();
  });
}
