import { isHeavy } from "../slot/heavy";
import { hazardOf, type Place, resolvePath } from "./hazards";
import { simpleCommands, unwrap } from "./shell";

export interface Verdict {
  refusal: string | null;
  /** Where each heavy command starts. */
  heavyAt: number[];
}

/** A shell in a shell in a shell is as far as real commands go. */
const MAX_NESTING = 3;

export async function judge(line: string, start: Place, nesting = 0): Promise<Verdict> {
  const place = { ...start };
  const heavyAt: number[] = [];
  for (const words of simpleCommands(line)) {
    const argv = words.map((word) => word.text);
    const [program = "", first = "~", script] = unwrap(argv);
    if (program === "cd" || program === "pushd") place.cwd = resolvePath(first, place);
    const runsScript = /^(ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(first) && nesting < MAX_NESTING;
    const inner = runsScript && script ? await judge(script, place, nesting + 1) : null;
    const refusal = inner?.refusal ?? (await hazardOf(argv, place));
    if (refusal) return { refusal, heavyAt: [] };
    // These two are the shell's own, so the command begins after them.
    const [head] = ["exec", "command"].includes(argv[0] ?? "") ? words.slice(1) : words;
    if (head && (inner?.heavyAt.length || isHeavy(argv))) heavyAt.push(head.start);
  }
  return { refusal: null, heavyAt };
}

/** Only the heavy commands change, so that a `cd`, a pipe or a variable around them works as before. */
export function withPrefix(line: string, places: number[], prefix: string): string {
  return places.toSorted((a, b) => b - a).reduce((text, at) => text.slice(0, at) + prefix + text.slice(at), line);
}
