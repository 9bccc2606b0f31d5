import { z } from "zod";
import { setting } from "../../base/setting";

const group = "Up Next";

export const hidden = setting({
  key: "hidden",
  level: "repo",
  schema: z.boolean(),
  default: false,
  group,
  label: "Hidden",
  help: "Leave the repository out of Up Next and the backlog's table.",
});

export const skipCliPicker = setting({
  key: "upnextSkipCliPicker",
  level: "global",
  env: "SHEPHERD_UPNEXT_SKIP_CLI_PICKER",
  schema: z.boolean(),
  default: false,
  group,
  label: "Start with the default agent",
  help: "Start an issue without asking which agent to use, even when several are installed.",
});
