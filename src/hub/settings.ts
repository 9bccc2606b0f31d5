import { z } from "zod";
import { type Setting, setting } from "../base/setting";
import { SLUG } from "./names";
import { MAX_TTL_SECONDS } from "./wire";

function row<T>(key: string, env: string, schema: z.ZodType<T>, value: T, label: string, help: string): Setting<T> {
  return setting({ key, env, schema, default: value, label, help, level: "env", group: "Hub" });
}

const Seconds = z.int().positive().max(MAX_TTL_SECONDS);

export const hubRules = {
  workspace: row(
    "hubWorkspace",
    "ALLOWED_WORKSPACE",
    z.string().regex(SLUG, "must be lower-case letters, digits and dashes"),
    "default",
    "Default workspace",
    "The workspace that the hub starts with.",
  ),
  defaultTtlSeconds: row(
    "hubDefaultTtlSeconds",
    "DEFAULT_TTL_SECONDS",
    Seconds,
    3600,
    "Claim life",
    "Seconds that a claim outlasts its agent's last activity, unless it names its own.",
  ),
  minTtlSeconds: row(
    "hubMinTtlSeconds",
    "MIN_TTL_SECONDS",
    Seconds,
    30,
    "Shortest claim life",
    "A claim that asks for fewer seconds gets this many.",
  ),
  staleAfterSeconds: row(
    "hubStaleAfterSeconds",
    "STALE_AFTER_SECONDS",
    Seconds,
    120,
    "Offline after",
    "Seconds of silence after which an agent is offline and its claims are hidden.",
  ),
  commitTtlSeconds: row(
    "hubChangeRecordTtlSeconds",
    "CHANGE_RECORD_TTL_SECONDS",
    Seconds,
    259_200,
    "Commit record life",
    "Seconds that an agent's commits are shown after its last report.",
  ),
  uncommittedGraceSeconds: row(
    "hubUncommittedGraceSeconds",
    "UNCOMMITTED_GRACE_SECONDS",
    Seconds,
    900,
    "Uncommitted record life",
    "Seconds that an agent's uncommitted paths are shown after it was last seen.",
  ),
  adminLabel: row(
    "hubAdminLabel",
    "HUB_ADMIN_LABEL",
    z.string().min(1).max(256),
    "admin",
    "Operator's name",
    "What agents call the person at the board.",
  ),
  minClientVersion: row<string | null>(
    "hubMinClientVersion",
    "MIN_CLIENT_VERSION",
    z
      .string()
      .regex(/^\d+\.\d+\.\d+$/, "must be like 1.2.3")
      .nullable(),
    null,
    "Oldest client",
    "Clients below this version are told to update in every session.",
  ),
};

export type HubRules = { [Name in keyof typeof hubRules]: (typeof hubRules)[Name]["default"] };

/** For the server's settings table. */
export const hubSettings: Setting[] = Object.values(hubRules);
