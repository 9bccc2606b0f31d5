// Repositories and PRs as people and git remotes write them.
import { forgeFault } from "./faults";
import type { RepoName, RepoRef } from "./types";

/** Dots alone would climb out of a URL's path or of a state folder. */
const NAME = /^(?!\.+$)[\w.-]+$/;
/** GraphQL's Int. */
const MAX_PR_NUMBER = 2 ** 31 - 1;

/** Takes `42`, `#42`, `owner/repo#42`, or the address of any of a PR's pages. */
export function parsePrReference(text: string): { repo?: RepoName; number: number } {
  const reference = matchReference(text.trim());
  if (reference && reference.number >= 1 && reference.number <= MAX_PR_NUMBER) return reference;
  const message = `${JSON.stringify(withoutCredentials(text))} is not a PR. Give a number, owner/repo#N or the PR's URL.`;
  throw forgeFault("forge_bad_reference", message);
}

function matchReference(text: string): { repo?: RepoName; number: number } | null {
  if (/^#?\d+$/.test(text)) return { number: Number(text.replace("#", "")) };
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : null;
  const match = url
    ? /\/([^/]+)\/([^/]+)\/pulls?\/(\d+)(?:\/|\.diff$|\.patch$|$)/.exec(url.pathname)
    : /^([^/]+)\/([^/]+)#(\d+)$/.exec(text);
  const [, owner = "", name = "", number] = match ?? [];
  if (!NAME.test(owner) || !NAME.test(name)) return null;
  return { repo: { ...(url && { host: canonicalHost(url.host) }), owner, name }, number: Number(number) };
}

/** The repository behind a git remote; null for a folder, or for anything else that is on no forge. */
export function parseRemote(remote: string): RepoRef | null {
  const address = remote.includes("://") ? remote : remote.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!URL.canParse(address)) return null;
  const url = new URL(address);
  const [owner = "", name = ""] = url.pathname
    .replace(/(\.git)?\/*$/, "")
    .split("/")
    .slice(-2);
  if (!url.host || !NAME.test(owner) || !NAME.test(name)) return null;
  // An SSH port says nothing about where the web server is.
  return { host: canonicalHost(url.protocol.startsWith("http") ? url.host : url.hostname), owner, name };
}

export function canonicalHost(host: string): string {
  return host.toLowerCase().replace(/^(www|ssh)\.github\.com$/, "github.com");
}

function withoutCredentials(text: string): string {
  return text.replace(/\/\/[^/]*@/, "//");
}
