import { z } from "zod";
import { setting } from "../../base/setting";
import { parseEndpoint } from "../../sandbox/hosts";
import { SandboxProfile } from "../wire";

export const Host = z
  .string()
  .trim()
  .toLowerCase()
  .refine((text) => parseEndpoint(text) !== null, "must be a host or host:port, with no scheme, path or wildcard");

export const defaultProfile = setting({
  key: "sandboxDefaultProfile",
  level: "global",
  env: "SHEPHERD_SANDBOX_DEFAULT_PROFILE",
  schema: SandboxProfile,
  default: "trusted",
  group: "Sandbox",
  label: "Default sandbox profile",
  help: "trusted has no sandbox. standard confines an agent to its worktree. autonomous also limits the hosts it reaches.",
});

export const repoProfile = setting({
  key: "sandboxProfile",
  level: "repo",
  schema: SandboxProfile,
  default: "trusted",
  inherits: defaultProfile,
  group: "Sandbox",
  label: "Sandbox profile",
  help: "For new sessions in this repository. Unless set, it follows the server's default.",
});

export const serverHosts = setting({
  key: "sandboxExtraHosts",
  level: "env",
  env: "SHEPHERD_SANDBOX_EXTRA_HOSTS",
  schema: z.array(Host),
  default: [],
  group: "Sandbox",
  label: "Extra hosts",
  help: "Hosts that every autonomous session may reach, besides its model and its forge.",
});

export const repoHosts = setting({
  key: "egressExtraHosts",
  level: "repo",
  schema: z.array(Host),
  default: [],
  group: "Sandbox",
  label: "Extra hosts",
  help: "Hosts that autonomous sessions in this repository may reach. A change holds at once.",
});

export const readOnlyPaths = setting({
  key: "sandboxReadOnly",
  level: "env",
  env: "SHEPHERD_SANDBOX_READ_ONLY",
  schema: z.array(z.string().regex(/^(\/|~\/)/, "must be an absolute path, or start with ~/")),
  default: [],
  group: "Sandbox",
  label: "Extra read-only paths",
  help: "Files and folders that every sandbox may read, such as a toolchain that is not on PATH.",
});
