import { parseEndpoint } from "../../sandbox/hosts";
import type { Chromium } from "./chromium";

export interface Cookie {
  domain: string;
  /** It ends with the browser's process. */
  session: boolean;
  expires?: number;
}

export async function readCookies({ devtools }: Chromium): Promise<Cookie[]> {
  return (await devtools.call<{ cookies: Cookie[] }>("Storage.getCookies")).cookies;
}

/** One by one, as a cookie that Chromium no longer accepts would fail them all. */
export async function writeCookies({ devtools }: Chromium, cookies: Cookie[]): Promise<void> {
  const lasting = cookies.map((cookie) => (cookie.session ? { ...cookie, expires: undefined } : cookie));
  await Promise.allSettled(lasting.map((cookie) => devtools.call("Storage.setCookies", { cookies: [cookie] })));
}

/** Whether a browser would send the cookie to one of the allowlist's hosts. */
export function isSentTo(entries: string[], { domain }: Pick<Cookie, "domain">): boolean {
  const hosts = entries.flatMap((entry) => parseEndpoint(entry)?.host ?? []);
  return hosts.some((host) => (domain.startsWith(".") ? `.${host}`.endsWith(domain) : host === domain));
}
