// What the preview proxy changes in a request and in its answer.
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";

/** Cookies ignore ports, so a browser sends Shepherd's own to every preview, and would take new ones from it. */
const OWN_COOKIE = /^[\s=]*(__Host-|__Secure-)?shepherd[_-]/i;
const HOP_BY_HOP = ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade"];

/** DNS rebinding needs a name that someone else controls, so an address is always safe. */
export function isKnownHost(header: string | undefined, names: string[]): boolean {
  const name = URL.parse(`http://${header ?? ""}`)?.hostname;
  return name !== undefined && (name === "localhost" || names.includes(name) || isIP(name.replace(/[[\]]/g, "")) > 0);
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

/** The dev server sees a request as if made on its own port, so its checks of Host and Origin pass, and still bite. */
export function toDevServer(headers: IncomingHttpHeaders, port: number): IncomingHttpHeaders {
  const { cookie = "", authorization, "x-forwarded-host": _front, ...rest } = endToEnd(headers);
  const cookies = cookie.split(/;\s*/).filter((pair) => pair && !OWN_COOKIE.test(pair));
  const isOwnPage = URL.parse(headers.origin ?? "")?.host === headers.host;
  return {
    ...rest,
    host: `localhost:${port}`,
    ...(isOwnPage && { origin: `http://localhost:${port}` }),
    ...(cookies.length > 0 && { cookie: cookies.join("; ") }),
    ...(authorization && !authorization.startsWith("Bearer shp_") && { authorization }),
  };
}

export function fromDevServer(headers: IncomingHttpHeaders, port: number): IncomingHttpHeaders {
  const { "x-frame-options": _framing, "clear-site-data": _logsOut, ...rest } = endToEnd(headers);
  const { "set-cookie": cookies, "content-security-policy": policy, location } = rest;
  const itself = new RegExp(`^http://(localhost|127\\.0\\.0\\.1|\\[::1]):${port}(/+|$|(?=[?#]))`);
  return {
    ...rest,
    ...(cookies && { "set-cookie": cookies.filter((cookie) => !OWN_COOKIE.test(cookie)) }),
    ...(policy && { "content-security-policy": String(policy).replace(/\bframe-ancestors\b[^;,]*;? */gi, "") }),
    ...(location && { location: location.replace(itself, "/") }),
  };
}
