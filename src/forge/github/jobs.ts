// The evidence for a failed Actions job.
import { z } from "zod";
import { Fault } from "../../base/errors";
import type { Check, Job, RepoRef } from "../types";
import { type GraphQl, quote } from "./graphql";
import { MAX_PAGE_SIZE, nodesOf } from "./paging";
import { Time } from "./review-fields";

/** A failure is near the end of its log, and a runaway job can write gigabytes. */
const MAX_LOG_BYTES = 16 * 1024 * 1024;

const StepNode = z.object({
  name: z.string(),
  conclusion: z.string().nullable(),
  startedAt: Time.nullable(),
  completedAt: Time.nullable(),
});
const StepsAnswer = z.object({ node: z.object({ steps: nodesOf(StepNode).nullable() }) });

export async function readJob(graphql: GraphQl, repo: RepoRef, check: Check): Promise<Job> {
  const [failedStep, log] = await Promise.all([
    readFailedStep(graphql, check).catch(unavailable),
    readLog(graphql, repo, check).catch(unavailable),
  ]);
  return { failedStep, log };
}

function unavailable(error: unknown): null {
  if (error instanceof Fault) return null;
  throw error;
}

async function readFailedStep(graphql: GraphQl, check: Check): Promise<Job["failedStep"]> {
  const steps = `steps(first: ${MAX_PAGE_SIZE}) { nodes { name conclusion startedAt completedAt } }`;
  const selection = `node(id: ${quote(check.id)}) { ... on CheckRun { ${steps} } }`;
  const { node } = await graphql.query("Steps", () => selection, StepsAnswer);
  const step = node.steps?.find(
    ({ conclusion }) => conclusion && !["SUCCESS", "SKIPPED", "NEUTRAL"].includes(conclusion),
  );
  return step ? { name: step.name, startedAt: step.startedAt, completedAt: step.completedAt } : null;
}

async function readLog({ http }: GraphQl, { owner, name }: RepoRef, { jobId }: Check): Promise<string | null> {
  const parameters = { owner, name, jobId, request: { parseSuccessResponseBody: false } };
  const { data } = await http.request("GET /repos/{owner}/{name}/actions/jobs/{jobId}/logs", parameters);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    for await (const chunk of data as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      bytes += chunk.length;
      while (chunks[0] && bytes - chunks[0].length >= MAX_LOG_BYTES) bytes -= chunks.shift()?.length ?? 0;
    }
  } catch {
    // Half a log would be kept as if it were whole.
    return null;
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
