// What the server tells the warden, and what the warden and the bridge agree on.
import type { SharedLogin } from "./login";
import type { ProxyPolicy } from "./proxy";

/** In the environment, which other users cannot read, unlike arguments. */
export const PLAN_VARIABLE = "SHEPHERD_SANDBOX_PLAN";

export interface Egress extends ProxyPolicy {
  /** A private folder for this sandbox's sockets. No other running sandbox may use it. */
  socketDir: string;
  /** Further hosts, one on each line. It is read at each request. */
  hostsFile?: string;
  /** Each host that was blocked is added to this file as a line. */
  blockedFile?: string;
}

export interface Plan {
  bwrap: string[];
  env: Record<string, string>;
  egress?: Egress;
  login?: SharedLogin;
}

/** Below `socketDir` outside, and below `INNER_SOCKETS` inside. */
export const SOCKETS = { proxy: "out/proxy.sock", ports: "in/ports.sock" };
export const INNER_SOCKETS = "/run/shepherd";
