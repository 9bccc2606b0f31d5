// A signed delivery only says when to look. All that is believed is then read from the forge.
import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import type { Entry } from "./entry";
import type { Services } from "./feature";
import { webhookSecret } from "./settings";

const Numbered = z.object({ number: z.number() }).nullish().catch(null);
const Headed = z.object({ head_sha: z.string() }).nullish().catch(null);
const Delivery = z.object({
  repository: z.object({ full_name: z.string() }),
  pull_request: Numbered,
  issue: Numbered,
  check_run: Headed,
  check_suite: Headed,
  workflow_run: Headed,
  workflow_job: Headed,
  sha: z.string().nullish().catch(null),
  ref: z.string().nullish().catch(null),
});
type Delivery = z.infer<typeof Delivery>;

function isSigned(headers: Headers, body: Uint8Array, secret: string): boolean {
  const given = headers.get("x-hub-signature-256")?.replace(/^sha256=/, "") ?? headers.get("x-gitea-signature") ?? "";
  const [theirs, ours] = [Buffer.from(given, "hex"), createHmac("sha256", secret).update(body).digest()];
  return theirs.length === ours.length && timingSafeEqual(theirs, ours);
}

function readDelivery(headers: Headers, body: Uint8Array): Delivery | undefined {
  const text = new TextDecoder().decode(body);
  const isForm = headers.get("content-type")?.includes("x-www-form-urlencoded");
  try {
    return Delivery.safeParse(JSON.parse(isForm ? (new URLSearchParams(text).get("payload") ?? "") : text)).data;
  } catch {
    throw new Fault(400, "invalid_input", "The delivery is not JSON.");
  }
}

function concerns(delivery: Delivery, { pr }: Entry): boolean {
  if (!pr) return false;
  const { pull_request, issue, check_run, check_suite, workflow_run, workflow_job, sha, ref } = delivery;
  const commit = (check_run ?? check_suite ?? workflow_run ?? workflow_job)?.head_sha ?? sha;
  const branches = [pr.headRefName, pr.baseRefName].map((branch) => `refs/heads/${branch}`);
  return (pull_request ?? issue)?.number === pr.number || commit === pr.headRefOid || branches.includes(ref ?? "");
}

export function webhookRoutes({ herd, driver, forges, deliveries }: Services) {
  return {
    "POST /api/webhooks/forge": route({
      summary: "A delivery from GitHub or Gitea, signed with the webhook secret",
      scope: "public",
      status: 202,
      response: z.object({ refreshed: z.number() }),
      async handle({ request }) {
        const secret = herd.context.settings.get(webhookSecret);
        const body = await request.bytes();
        if (!secret || !isSigned(request.headers, body, secret)) {
          throw new Fault(401, "bad_signature", "The delivery is not signed with this server's webhookSecret.");
        }
        const delivery = readDelivery(request.headers, body);
        if (!delivery) return { refreshed: 0 };
        const name = delivery.repository.full_name.toLowerCase();
        const prs = new Set<Entry>();
        for (const entry of driver.entries.values()) {
          const { forge, pr, work } = entry;
          if (!forge || `${forge.repo.owner}/${forge.repo.name}`.toLowerCase() !== name) continue;
          if (pr && concerns(delivery, entry)) {
            forges.watcher.invalidate(forge, pr.number);
            prs.add(entry);
          } else if (delivery.pull_request && pr?.state !== "OPEN" && work?.value.commits.length) {
            entry.lookedAt = null;
            driver.poke(entry.id);
          }
        }
        for (const { repoPath, forge } of await forges.clonesOf(name)) {
          // A train's or an epic's pull request has no session.
          if (prs.size === 0) forges.watcher.probeNow(forge);
          for (const listener of deliveries) listener(repoPath);
        }
        return { refreshed: prs.size };
      },
    }),
  };
}
