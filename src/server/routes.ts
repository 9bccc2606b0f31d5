import { z } from "zod";
import type { Context } from "../base/context";
import { expandHome, isWithin } from "../base/files";
import { route } from "../base/routes";
import { describeSetting, SettingInfo } from "../base/setting";
import { version } from "../base/version";
import { envToken } from "./settings";

const SettingValues = z.looseObject({ repoRootDisplay: z.string().optional(), envTokenActive: z.boolean() });

export function serverRoutes(
  { settings }: Context,
  openApi: () => Record<string, unknown>,
  reported: Record<string, unknown> = {},
) {
  function report(): z.infer<typeof SettingValues> {
    const values = settings.report(null);
    const repoRootDisplay = typeof values.repoRoot === "string" ? withTilde(values.repoRoot) : undefined;
    return { ...values, ...reported, repoRootDisplay, envTokenActive: settings.get(envToken) !== null };
  }

  const changeSettings = route({
    summary: "Change settings, all or none; null clears a key",
    scope: "full",
    body: z
      .record(z.string(), z.unknown())
      .refine((patch) => Object.keys(patch).length > 0, "name a setting to change"),
    response: SettingValues,
    async handle({ body }) {
      await settings.update(null, body);
      return report();
    },
  });

  return {
    "GET /api/health": route({
      summary: "Whether the server is up, and its version",
      scope: "public",
      agents: "any",
      response: z.object({ ok: z.boolean(), version: z.string() }),
      handle: () => ({ ok: true, version }),
    }),
    "POST /api/ping": route({
      summary: "Check that this credential and origin may write",
      scope: "read",
      response: z.object({ ok: z.boolean() }),
      handle: () => ({ ok: true }),
    }),
    "GET /api/openapi.json": route({
      summary: "This API, as an OpenAPI 3.1 document",
      scope: "read",
      response: z.record(z.string(), z.unknown()),
      handle: openApi,
    }),
    "GET /api/settings": route({
      summary: "The server's settings",
      scope: "full",
      response: SettingValues,
      handle: report,
    }),
    "PATCH /api/settings": changeSettings,
    "PUT /api/settings": changeSettings,
    "GET /api/settings/table": route({
      summary: "Every setting with its type, default and help",
      scope: "full",
      response: z.array(SettingInfo),
      handle: () => settings.table.map(describeSetting),
    }),
  };
}

function withTilde(path: string): string {
  const home = expandHome("~");
  return isWithin(home, path) ? `~${path.slice(home.length)}` : path;
}
