// Names that the hub and its client must derive alike.

/** A marker's slug reaches the model, so nothing else may pass for one. */
export const SLUG = /^[a-z0-9][a-z0-9-]{0,63}$/;

/** The sender of the hub's and the client's own notices. No agent can have this name. */
export const NOTICE_SENDER = "shepherd";

/** `owner/name` from a URL, an scp address or a path, in lower case. */
export function originName(remote: string): string {
  const parts = remote
    .trim()
    .toLowerCase()
    .replace(/(\.git)?[/\\]*$/, "")
    .split(/[/:\\]/);
  return parts.slice(-2).join("/");
}

/** The last part alone, so that forks meet. */
export function repoName(remote: string): string {
  return originName(remote).split("/").pop() || "unknown-repo";
}

/** Lower-case letters, digits and single dashes; empty when `text` has none. */
export function dashed(text: string, separators: RegExp): string {
  const kept = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(separators, "-")
    .replace(/[^a-z0-9-]/g, "");
  return kept.replace(/-+/g, "-").slice(0, 56).replace(/^-|-$/g, "");
}

const ADJECTIVES = ["Amber", "Brisk", "Calm", "Deft", "Eager", "Fleet", "Gentle", "Hardy", "Keen", "Lively", "Nimble"];
const NOUNS = ["Badger", "Collie", "Falcon", "Heron", "Kelpie", "Lark", "Marten", "Otter", "Plover", "Raven", "Wren"];

export function randomName(): string {
  return [ADJECTIVES, NOUNS].map((words) => words[Math.floor(Math.random() * words.length)]).join("");
}

/** The `@` names in a person's message, in order. */
export function mentionsIn(text: string): string[] {
  return Array.from(text.matchAll(/(?<![\w.])@([\w-]*\w)/g), (match) => match[1] as string);
}
