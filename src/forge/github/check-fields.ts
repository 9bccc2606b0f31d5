// What is asked about a commit's checks, and how the answer becomes facts.
import { z } from "zod";
import type { Annotation, Check, WorkflowRun } from "../types";
import type { Optional } from "./graphql";
import { type Page, pageFields, pageOf } from "./paging";
import { Time } from "./review-fields";

const text = z.string().nullable();
const DatabaseId = z.union([z.number(), z.bigint(), z.string()]).transform(String);

/** Words that GitHub adds later are taken as unfinished or failed, never as passed. */
const Status = z.enum(["COMPLETED", "IN_PROGRESS", "QUEUED", "PENDING", "WAITING", "REQUESTED"]).catch("PENDING");
const Conclusion = z
  .enum([
    "SUCCESS",
    "FAILURE",
    "NEUTRAL",
    "SKIPPED",
    "CANCELLED",
    "TIMED_OUT",
    "STALE",
    "ACTION_REQUIRED",
    "STARTUP_FAILURE",
  ])
  .nullable()
  .catch("FAILURE");

function runFields(optional: Optional): string {
  const attempt = optional("WorkflowRun.runAttempt", "runAttempt");
  return `workflowRun { databaseId event ${attempt} workflow { databaseId name } }`;
}
const RunNode = z
  .object({
    databaseId: DatabaseId,
    event: z.string(),
    runAttempt: z.number().optional(),
    workflow: z.object({ databaseId: DatabaseId.nullable(), name: z.string() }),
  })
  .transform(
    ({ databaseId, event, runAttempt, workflow }): WorkflowRun => ({
      id: databaseId,
      attempt: runAttempt ?? null,
      event,
      workflowId: workflow.databaseId,
      workflowName: workflow.name,
    }),
  );

export function annotationFields(optional: Optional): string {
  return `databaseId ${optional("CheckAnnotation.fullDatabaseId", "fullDatabaseId")} path annotationLevel title message
    rawDetails blobUrl location { start { line column } end { line column } }`;
}
const Position = z.object({ line: z.number().nullable(), column: z.number().nullable() });
export const AnnotationNode = z
  .object({
    databaseId: DatabaseId.nullable(),
    fullDatabaseId: DatabaseId.nullish(),
    path: z.string(),
    annotationLevel: z.enum(["FAILURE", "WARNING", "NOTICE"]).catch("FAILURE"),
    title: text,
    message: z.string(),
    rawDetails: text,
    blobUrl: text,
    location: z.object({ start: Position, end: Position }),
  })
  .transform(
    ({ databaseId, fullDatabaseId, annotationLevel, location: { start, end }, title, ...rest }): Annotation => ({
      ...rest,
      id: `check_annotation_${fullDatabaseId ?? databaseId}`,
      level: annotationLevel,
      title: title || null,
      startLine: start.line,
      endLine: end.line,
      startColumn: start.column,
      endColumn: end.column,
    }),
  );

export function contextFields(optional: Optional, size: number): string {
  return `__typename
    ... on CheckRun { id databaseId name status conclusion detailsUrl title summary startedAt completedAt
      checkSuite { createdAt updatedAt ${runFields(optional)} }
      annotations(first: ${size}) ${pageFields(annotationFields(optional))} }
    ... on StatusContext { id context state description targetUrl createdAt
      ${optional("StatusContext.updatedAt", "updatedAt")} }`;
}

export type Context = Omit<Check, "annotations"> & { annotations: Page<Annotation> | null };

const CheckRunNode = z.object({
  __typename: z.literal("CheckRun"),
  id: z.string(),
  databaseId: DatabaseId.nullable(),
  name: z.string(),
  status: Status,
  conclusion: Conclusion,
  detailsUrl: text,
  title: text,
  summary: text,
  startedAt: Time.nullable(),
  completedAt: Time.nullable(),
  checkSuite: z.object({ createdAt: Time, updatedAt: Time, workflowRun: RunNode.nullable() }),
  annotations: pageOf(AnnotationNode).nullable(),
});

const StatusNode = z.object({
  __typename: z.literal("StatusContext"),
  id: z.string(),
  context: z.string(),
  state: z.string(),
  description: text,
  targetUrl: text,
  createdAt: Time,
  updatedAt: Time.optional(),
});

export const ContextNode = z
  .discriminatedUnion("__typename", [CheckRunNode, StatusNode])
  .transform((node) => (node.__typename === "CheckRun" ? fromCheckRun(node) : fromStatus(node)));

function fromCheckRun(node: z.infer<typeof CheckRunNode>): Context {
  const { __typename, databaseId, title, summary, checkSuite, ...same } = node;
  const { workflowRun: run, createdAt, updatedAt } = checkSuite;
  const jobId = run ? databaseId : null;
  return { ...same, source: "check_run", summary: title || summary || null, run, jobId, createdAt, updatedAt };
}

function fromStatus({
  id,
  context,
  state,
  description,
  targetUrl,
  createdAt,
  updatedAt,
}: z.infer<typeof StatusNode>): Context {
  const conclusion = state === "PENDING" || state === "EXPECTED" ? null : state === "SUCCESS" ? "SUCCESS" : "FAILURE";
  return {
    id,
    name: context,
    source: "status_context",
    status: conclusion ? "COMPLETED" : "PENDING",
    conclusion,
    detailsUrl: targetUrl || null,
    summary: description || null,
    run: null,
    jobId: null,
    createdAt,
    startedAt: null,
    updatedAt: updatedAt ?? createdAt,
    completedAt: conclusion ? (updatedAt ?? createdAt) : null,
    annotations: null,
  };
}

export function suiteFields(optional: Optional): string {
  return `id conclusion createdAt updatedAt ${runFields(optional)} link: workflowRun { url }`;
}
export const SuiteNode = z.object({
  id: z.string(),
  conclusion: Conclusion,
  createdAt: Time,
  updatedAt: Time,
  workflowRun: RunNode.nullable(),
  link: z.object({ url: z.string() }).nullable(),
});

/** A run that failed to start has no jobs, so only its suite tells of it. */
export function startupFailure({ id, createdAt, updatedAt, workflowRun, link }: z.infer<typeof SuiteNode>): Check {
  return {
    id,
    name: workflowRun?.workflowName || "Workflow",
    source: "startup_failure",
    status: "COMPLETED",
    conclusion: "STARTUP_FAILURE",
    detailsUrl: link?.url ?? null,
    summary: null,
    run: workflowRun,
    jobId: null,
    createdAt,
    startedAt: null,
    updatedAt,
    completedAt: updatedAt,
    annotations: [],
  };
}

export function commitFields(optional: Optional, size: number): string {
  return `id oid committedDate
    statusCheckRollup { contexts(first: ${size}) ${pageFields(contextFields(optional, size))} }
    checkSuites(first: ${size}) ${pageFields(suiteFields(optional))}`;
}
export const CommitNode = z.object({
  id: z.string(),
  oid: z.string(),
  committedDate: Time,
  statusCheckRollup: z.object({ contexts: pageOf(ContextNode) }).nullable(),
  checkSuites: pageOf(SuiteNode).nullable(),
});
