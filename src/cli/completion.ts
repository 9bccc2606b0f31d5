// Each shell's script only asks `shepherd __complete`, so completion follows the installed commands without a refresh.
import { Argument, type Command, type Option } from "commander";
import type { z } from "zod";
import type { Route } from "../base/routes";
import type { Cli, Register } from "../base/cli/cli";
import { writeRaw, writeText } from "../base/cli/output";
import { Connection } from "../base/cli/connection";
import { findTarget } from "../base/cli/target";

const SCRIPTS: Record<string, string> = {
  bash: `_shepherd() {
  local IFS=$'\\n'
  COMPREPLY=($(shepherd __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1))
}
complete -o default -F _shepherd shepherd
`,
  zsh: `#compdef shepherd
_shepherd() {
  local -a found=(\${(f)"$(shepherd __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)\${(@)found//:/\\\\:}/$'\\t'/:}")
  if (( $#found )); then _describe shepherd found; else _files; fi
}
if [[ $funcstack[1] == _shepherd ]]; then _shepherd; else compdef _shepherd shepherd; fi
`,
  fish: `function __shepherd_complete
  set -l current (commandline -ct)
  set -l found (shepherd __complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$current"; end
end
complete -c shepherd -f -a '(__shepherd_complete)'
`,
};

type Candidate = [word: string, help: string];

export const registerCompletion: Register = (program, cli) => {
  program
    .commandsGroup("Shell:")
    .command("completion")
    .summary("Print a shell's completion script")
    .description(
      "Print a shell's completion script. Load it with `source <(shepherd completion bash)`, the same for zsh, or `shepherd completion fish | source`.",
    )
    .addArgument(new Argument("<shell>", "your shell").choices(Object.keys(SCRIPTS)))
    .action((shell: string) => writeRaw(SCRIPTS[shell] ?? ""));

  program
    .command("__complete", { hidden: true })
    .argument("[words...]")
    .action(async (words: string[]) => {
      const current = words.at(-1) ?? "";
      const found = await candidates(program, cli, words.slice(0, -1), current);
      const lines = found.filter(([word]) => word.startsWith(current)).map((candidate) => candidate.join("\t"));
      writeText(lines.join("\n"));
    });
};

async function candidates(program: Command, cli: Cli, typed: string[], current: string): Promise<Candidate[]> {
  const help = program.createHelp();
  let command = program;
  let awaitsValue: Option | undefined;
  let position = 0;
  const options = (): Option[] => [...help.visibleOptions(command), ...(command === program ? [] : program.options)];
  for (const word of typed) {
    const child = command.commands.find((candidate) => [candidate.name(), ...candidate.aliases()].includes(word));
    if (awaitsValue) awaitsValue = undefined;
    else if (/^-./.test(word)) awaitsValue = options().find((o) => o.required && [o.long, o.short].includes(word));
    else if (child && position === 0) command = child;
    else position++;
  }
  const choices = (words: string[] = []): Candidate[] => words.map((word) => [word, ""]);
  if (awaitsValue) return choices(awaitsValue.argChoices);
  if (current.startsWith("-")) return options().map((option) => [option.long ?? option.flags, option.description]);
  if (command.commands.length > 0 && position === 0) {
    return help.visibleCommands(command).map((child) => [child.name(), help.subcommandDescription(child)]);
  }
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  return argument?.name() === "session" ? sessions(cli) : choices(argument?.argChoices);
}

/** A shell must not hang on a server that is down or far away. */
const LOOKUP_TIMEOUT_MS = 1000;

type ListApi = {
  "GET /api/sessions": Route<z.ZodUndefined, z.ZodUndefined, z.ZodType<{ desig: string; name: string }[]>>;
};

async function sessions(cli: Cli): Promise<Candidate[]> {
  const { api } = new Connection<ListApi>(await findTarget(cli.flags, process.env, false));
  const active = await api.call("GET /api/sessions", { signal: AbortSignal.timeout(LOOKUP_TIMEOUT_MS) });
  return active.map(({ desig, name }) => [desig, name]);
}
