// Finds the simple commands in a line of shell, with their places. It expands nothing, and never fails: the guard
// is advice to an agent that means well, not a boundary.

export interface Word {
  /** Without its quotes. */
  text: string;
  start: number;
}

const KEYWORDS = new Set(["!", "{", "if", "then", "elif", "else", "while", "until", "do", "time"]);
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const REDIRECTION = /\d?(?:<<<|<<-?|>>|[<>]&|>\||[<>](?!\())|&>>?/y;
/** Deeper than any real command, and far from the end of the stack. */
const MAX_DEPTH = 50;

/** Each from its program on, in the order in which they end. Those in `$(…)` count; quoted text and here-documents do not. */
export function simpleCommands(line: string): Word[][] {
  const commands: Word[][] = [];
  const delimiters: string[] = [];
  let at = 0;

  function skipTo(text: string, from: number): void {
    const found = line.indexOf(text, from);
    at = found < 0 ? line.length : found;
  }

  function readWord(depth: number, closer: string): string {
    let text = "";
    for (let quoted = false; at < line.length; ) {
      const char = line[at] ?? "";
      if (!quoted && (char === closer || " \t\n;&|()<>".includes(char))) break;
      const from = at++;
      if (char === '"') quoted = !quoted;
      else if (char === "\\") {
        const next = line[at++] ?? "";
        if (next !== "\n") text += quoted && !'"\\$`'.includes(next) ? char + next : next;
      } else if (char === "'" && !quoted) {
        skipTo("'", at);
        text += line.slice(from + 1, at++);
      } else if ((char === "`" || (char === "$" && line[at] === "(")) && depth < MAX_DEPTH) {
        if (char === "$") at++;
        readList(depth + 1, char === "$" ? ")" : "`");
        text += line.slice(from, at);
      } else text += char;
    }
    return text;
  }

  function skipHereDocuments(): void {
    for (const delimiter of delimiters.splice(0)) {
      for (let ended = false; !ended && at < line.length; at++) {
        skipTo(delimiter, at);
        const from = line.lastIndexOf("\n", at - 1) + 1;
        skipTo("\n", at);
        ended = line.slice(from, at).trim() === delimiter;
      }
    }
  }

  function readList(depth: number, closer: string): void {
    let words: Word[] = [];
    const endCommand = (): void => {
      if (words.length > 0) commands.push(words);
      words = [];
    };
    while (at < line.length) {
      const [char = "", start] = [line[at], at];
      REDIRECTION.lastIndex = at;
      const redirection = REDIRECTION.exec(line)?.[0];
      if (char === closer) {
        at++;
        break;
      }
      if (redirection) {
        for (at += redirection.length; line[at] === " "; ) at++;
        const target = readWord(depth, closer);
        if (/^\d?<<-?$/.test(redirection)) delimiters.push(target);
      } else if (char === "#") skipTo("\n", at);
      else if (" \t<>".includes(char)) at++;
      else if (line.startsWith("\\\n", at)) at += 2;
      else if ("\n;&|()".includes(char)) {
        at++;
        // `name() {` defines a function, and `name=(…)` a list: neither runs anything.
        if (char === "(" && line[at] === ")") words = [];
        if (char === "(" && line[start - 1] === "=") skipTo(")", at);
        else if (char === "(" && depth < MAX_DEPTH) readList(depth + 1, ")");
        endCommand();
        if (char === "\n") skipHereDocuments();
      } else {
        const text = readWord(depth, closer);
        if (words.length > 0 || !(KEYWORDS.has(text) || ASSIGNMENT.test(text))) words.push({ text, start });
      }
    }
    endCommand();
  }

  readList(0, "");
  return commands;
}

const WRAPPERS = new Set(["env", "nice", "nohup", "timeout", "command", "exec", "sudo", "time", "stdbuf"]);

/** The command that `env`, `timeout` and their like go on to run, with its program's bare name. */
export function unwrap(argv: string[]): string[] {
  const nameAt = (index: number): string => argv[index]?.slice(argv[index].lastIndexOf("/") + 1) ?? "";
  let at = 0;
  while (WRAPPERS.has(nameAt(at)) && !(nameAt(at) === "command" && /^-[vV]/.test(argv[at + 1] ?? ""))) {
    for (at++; /^(-|[\d.]+[smhd]?$|\w+=)/.test(argv[at] ?? ""); ) at++;
  }
  return [nameAt(at), ...argv.slice(at + 1)];
}

/** The arguments that are not flags. `valued` are the flags that take the next word. */
export function operands(args: string[], valued: string[]): string[] {
  return args.filter((arg, index) => !/^[-+]/.test(arg) && !valued.includes(args[index - 1] ?? ""));
}
