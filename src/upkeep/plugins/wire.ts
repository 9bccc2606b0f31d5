import { z } from "zod";
import type { UiNode } from "./api";

const MAX_VIEW = { bytes: 64 * 1024, nodes: 256, depth: 16 };

export const Manifest = z.object({
  id: z
    .string()
    .regex(/^[a-z0-9][\w.-]{0,63}$/i, "may have only letters, digits, dots, dashes and underscores")
    .refine((id) => id !== "manage", "is reserved"),
  name: z.string().min(1),
  version: z.string().min(1),
  apiVersion: z.literal(1),
  enabled: z.boolean().optional(),
  capabilities: z.array(z.string()).optional(),
  repository: z.string().optional(),
});

const Node: z.ZodType<UiNode> = z.object({
  type: z.string(),
  props: z.record(z.string(), z.json()).optional(),
  get children() {
    return z.array(Node).optional();
  },
});

function fits(root: UiNode): boolean {
  let [level, nodes] = [[root], 0];
  for (let depth = 0; depth < MAX_VIEW.depth; depth++) {
    nodes += level.length;
    level = level.flatMap((node) => node.children ?? []);
  }
  return level.length === 0 && nodes <= MAX_VIEW.nodes && Buffer.byteLength(JSON.stringify(root)) <= MAX_VIEW.bytes;
}

export const View = z.object({
  schemaVersion: z.literal(1),
  slot: z.literal("settings-panel"),
  title: z.string().max(200).optional(),
  root: Node.refine(fits, "exceeds 64 KB, 256 nodes or a depth of 16"),
});

export const Gear = z.object({
  label: z.string().min(1).max(80),
  action: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("url"), href: z.url({ protocol: /^https?$/ }) }),
    z.object({ kind: z.literal("route"), method: z.enum(["GET", "POST"]), path: z.string().max(200) }),
  ]),
});

export const PluginInfo = z.object({
  id: z.string().describe("The folder's name, when the manifest cannot be used"),
  name: z.string(),
  version: z.string(),
  health: z.enum(["ok", "errored", "timed-out"]),
  lastError: z.string().nullable(),
  status: z.unknown(),
  ui: z.unknown().describe("The view that it last published"),
  gearItem: Gear.nullable(),
});
export type PluginInfo = z.infer<typeof PluginInfo>;

declare module "../../base/events" {
  interface Events {
    "plugin:status": Pick<PluginInfo, "id" | "health">;
    "plugin:ui": { id: string };
  }
}
