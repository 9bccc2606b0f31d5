import { z } from "zod";
import { type Setting, setting } from "../../base/setting";

export const reducedPushMode = setting({
  key: "reducedPushMode",
  level: "global",
  schema: z.boolean(),
  default: false,
  group: "Notifications",
  label: "Fewer notifications",
  help: "Send only that a session has come to wait for you, and warnings about usage and backups.",
});

export const notificationSettings: Setting[] = [reducedPushMode];
