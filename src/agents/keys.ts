// What to type into an agent, and how to recognise it when the agent reports it back.
import { stripControls } from "../base/text";

export const ENTER = "\r";
export const ESCAPE = "\x1b";
const [UP, DOWN] = ["\x1b[A", "\x1b[B"];
/** Ctrl-K and Ctrl-U as escape sequences: claude takes a long run of plain control bytes for a paste. */
const [KILL_TO_END, KILL_TO_START, BACKSPACE] = ["\x1b[107;5u", "\x1b[117;5u", "\x7f"];

/** Text that an agent would run, quit on or attach, instead of reading it. */
const COMMAND = /^[\s\p{Cf}]*(?:[!/]|(?:exit|quit|:w?q!?|\S+\.(?:png|jpe?g|gif|webp)["']?)\s*$)/iu;
const COMMAND_GUARD = "Message: ";

/** claude takes a line that ends in the name of an image for a dropped file, and loses the Enter while it loads. */
const IMAGE_NAME = /\.(?:png|jpe?g|gif|webp)["']?(?=[^\S\n]*$| +\/)/gim;
/** Hides such an ending. claude removes it again before the model reads the text. */
const ZERO_WIDTH_SPACE = "\u200b";

const FENCED = /<untrusted-data [^]*?(?:<\/untrusted-data>|$)/g;
/** Not a bare word, such as a decorator or a login, which leads nowhere but to a file at the top of the worktree. */
const MENTION = /(?<![!-~])@(?=["~]|\S*[./])/g;

/** A composer scrolls, so it can hold this many rows more than it shows. */
const HIDDEN_DRAFT_ROWS = 40;

/** From this length on, a text is not part of another by chance. */
const DISTINCT_CHARS = 40;

export function moveKeys(rows: number): string {
  return (rows < 0 ? UP : DOWN).repeat(Math.abs(rows));
}

export function plainText(text: string): string {
  return stripControls(text.replace(/\r\n?/g, "\n")).trimEnd();
}

/** `text` as it can be typed without running anything. */
export function messageText(text: string): string {
  const plain = plainText(text);
  return COMMAND.test(plain) ? COMMAND_GUARD + plain.trimStart() : plain;
}

export function paste(text: string): string {
  return `\x1b[200~${text}\x1b[201~`;
}

/** claude attaches any file that is named with `@`, wherever it lies. Someone else's text must not choose one. */
export function hideMentions(text: string): string {
  return text.replace(MENTION, "\\@");
}

/** For the operator's own text, which may quote someone else's. */
export function hideFencedMentions(text: string): string {
  return text.replace(FENCED, hideMentions);
}

export function hideImages(text: string): string {
  return plainText(text).replace(IMAGE_NAME, `$&${ZERO_WIDTH_SPACE}`);
}

/** Tells an agent of a file in its worktree. claude puts an image that is named with `@` into its request. */
export function attachmentLine(path: string): string {
  return /\.(?:png|jpe?g|gif|webp)$/i.test(path) ? `- @${path} (image)` : `- \`${path}\``;
}

export function attachedImages(text: string): string[] {
  return text.match(/(?<=^- @)\.shepherd-uploads\/[^\s/]+(?= \(image\)$)/gm) ?? [];
}

/** Each of `images` is pasted alone, which is how codex takes a path for a picture. */
export function steerKeys(text: string, { asCommand }: { asCommand: boolean }, images: string[] = []): string {
  const body = asCommand ? plainText(text).trimStart() : messageText(text);
  // After a final `\`, `$name` or `@file`, Enter would continue the line or accept a completion.
  return [`${body} `, ...images].map(paste).join("") + ENTER;
}

export function answerText(text: string): string {
  return paste(plainText(text)) + ENTER;
}

/** Never Ctrl-C, which quits codex when the composer is empty. The backspace leaves shell mode. */
export function clearKeys(draft: string): string {
  const presses = 2 * (draft.split("\n").length + HIDDEN_DRAFT_ROWS);
  return KILL_TO_END.repeat(presses) + KILL_TO_START.repeat(presses) + (draft.startsWith("!") ? BACKSPACE : "");
}

/** Drops all that we or an agent may add to, or take from, a text on its way. */
function essence(text: string): string {
  return plainText(text)
    .replace(/[\\\p{Default_Ignorable_Code_Point}]/gu, "")
    .replace(/<\/?pasted_content[^>\n]*>/g, "\n")
    .normalize()
    .split(/[\n\u2028\u2029]/)
    .map((line) => line.replace(/^\s*(?:Message: )+/, "").replace(/\s+/g, ""))
    .filter(Boolean)
    .join("\n");
}

/** Agents merge prompts that wait together, so `taken` may hold more than the steer. */
export function isSteer(taken: string, text: string): boolean {
  const [whole, part] = [essence(taken), essence(text)];
  return part.length >= DISTINCT_CHARS ? whole.includes(part) : `\n${whole}\n`.includes(`\n${part}\n`);
}
