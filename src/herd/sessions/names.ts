const MAX_NAME_CHARS = 40;
const MAX_PROMPT_WORDS = 5;
const FILLERS = new Set(["a", "an", "the", "please", "to", "of", "in", "on", "for", "and", "that", "can", "you"]);

function words(text: string): string[] {
  const plain = text
    .slice(0, 2000)
    .normalize("NFKD")
    .replace(/[\p{M}'’]/gu, "")
    .toLowerCase();
  return plain.match(/[a-z0-9]+/g) ?? [];
}

function joined(parts: string[]): string {
  return parts.join("-").slice(0, MAX_NAME_CHARS).replace(/-$/, "");
}

/** A name as someone gave it, fit for a branch and a folder. Empty if nothing of it is left. */
export function slug(name: string): string {
  return joined(words(name));
}

export function nameFromPrompt(prompt: string): string {
  const telling = words(prompt).filter((word) => !FILLERS.has(word));
  return joined(telling.slice(0, MAX_PROMPT_WORDS)) || "task";
}
