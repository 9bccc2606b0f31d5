// Keeps other web pages from writing to the server, or opening its sockets, through the operator's browser.
import { isIP } from "node:net";
import { Fault } from "../base/errors";
import { isLoopback } from "../base/loopback";

/** The id follows from `key` in extension/manifest.json. Anyone can copy that, so the extension needs a token too. */
const CAPTURE_ORIGIN = "chrome-extension://eiclgmccemacoaeocedddabdlkihjheo";

export type OriginGuard = (headers: Headers, hasToken: boolean) => void;

export function originGuard(allowedHosts: string[]): OriginGuard {
  const entries = allowedHosts.flatMap(
    (entry) => URL.parse(entry.includes("//") ? entry : `http://${isIP(entry) === 6 ? `[${entry}]` : entry}`) ?? [],
  );
  const isListed = (hostname: string): boolean => entries.some((entry) => entry.hostname === hostname);

  // Cookies are shared by all ports of a host, so the page has to be the server's own, port included.
  function isOwnPage(origin: URL, host: URL): boolean {
    if (origin.host === URL.parse(`${origin.protocol}//${host.host}`)?.host) return true;
    // A reverse proxy may put its upstream's address into Host, or drop the port.
    const isFront = entries.some((entry) => entry.host === origin.host) && !isLoopback(origin.hostname);
    return isFront && origin.protocol.startsWith("http") && (isLoopback(host.hostname) || origin.port !== "");
  }

  return (headers, hasToken) => {
    // A scheme without a default port, so that the port stays as it was sent.
    const host = URL.parse(`host://${headers.get("host")?.toLowerCase()}`);
    // DNS rebinding needs a name that someone else controls, so an address is always safe.
    const isOurs = (name: string): boolean =>
      isListed(name) || name === "localhost" || isIP(name.replace(/[[\]]/g, "")) > 0;
    if (!host || !isOurs(host.hostname)) {
      const message = `This server does not answer to the name ${host?.hostname}. Add it to SHEPHERD_ALLOWED_HOSTS.`;
      throw new Fault(403, "forbidden_host", message);
    }
    const sent = headers.get("origin");
    if (sent === null || (hasToken && sent === CAPTURE_ORIGIN)) return;
    const origin = URL.parse(sent);
    if (origin && (isOwnPage(origin, host) || (hasToken && isListed(origin.hostname)))) return;
    const message = `A page from ${sent} may not use this server. If that is its own address behind a proxy, add it to SHEPHERD_ALLOWED_HOSTS.`;
    throw new Fault(403, "forbidden_origin", message);
  };
}
