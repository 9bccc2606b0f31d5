// The entries of an allowlist: `host` for the web's two ports, or `host:port`.

export interface Endpoint {
  /** As a URL has it: lower case, punycode, an IPv6 address in brackets. */
  host: string;
  port: number;
}

const WEB_PORTS = [443, 80];
const MAX_ENTRY_CHARS = 260;

/** Null for text that is not one host. The port is 0 when none is given. */
export function parseEndpoint(text: string): Endpoint | null {
  const [, name, port] = /^(\[[\da-f:.]+\]|[^\s:/@?#*\\%[\]]+)(?::([1-9]\d{0,4}))?$/i.exec(text) ?? [];
  const host = name && text.length <= MAX_ENTRY_CHARS && URL.parse(`http://${name}`)?.hostname.replace(/\.$/, "");
  const isHost = host && /^(\[[\da-f:]+\]|[\w-]+(\.[\w-]+)*)$/.test(host);
  return isHost && Number(port ?? 0) < 65536 ? { host, port: Number(port ?? 0) } : null;
}

/** `host:port` of a URL; null when it is none. */
export function urlEntry(text: string): string | null {
  const url = URL.parse(text);
  if (!url?.hostname) return null;
  return `${url.hostname}:${url.port || (["http:", "ws:"].includes(url.protocol) ? 80 : 443)}`;
}

/** The shortest entry that allows `endpoint`. */
export function entryFor({ host, port }: Endpoint): string {
  return port === 0 || WEB_PORTS.includes(port) ? host : `${host}:${port}`;
}

export function allows(entries: string[], { host, port }: Endpoint): boolean {
  return entries
    .map(parseEndpoint)
    .some((entry) => entry?.host === host && (entry.port === port || (entry.port === 0 && WEB_PORTS.includes(port))));
}
