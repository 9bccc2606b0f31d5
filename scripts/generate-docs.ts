// `scripts/bun scripts/generate-docs.ts` rewrites the reference tables of three pages, between their markers, from the
// command tree and from what a running server says of its routes and settings.
import { readFileSync, writeFileSync } from "node:fs";
import type { Command, Option } from "commander";
import { packageRoot } from "../src/base/bundles";
import { commandPath } from "../src/base/cli/cli";
import type { SettingInfo } from "../src/base/setting";
import { createProgram } from "../src/cli/program";
import { startServer } from "../test/support/server";

interface Operation {
  summary: string;
  "x-scope": string;
  "x-agents"?: string;
  "x-websocket"?: boolean;
}

const code = (text: string): string => `\`${text}\``;

function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

function sections<T>(groups: Map<string, T[]>, render: (items: T[]) => string): string {
  return [...groups].map(([title, items]) => `### ${title}\n\n${render(items)}`).join("\n\n");
}

function commandReference(): string {
  const { program } = createProgram();
  const help = program.createHelp();
  const children = (command: Command): Command[] => help.visibleCommands(command).filter((it) => it.name() !== "help");
  const describe = (option: Option): string => `${code(option.flags)}: ${help.optionDescription(option)}`;

  function rows(command: Command): string[][] {
    const usage = command.registeredArguments.map((argument) => {
      const name = argument.name() + (argument.variadic ? "…" : "");
      return argument.required ? `<${name}>` : `[${name}]`;
    });
    const flags = [command, command.parent].flatMap((owner) => (owner && owner !== program ? owner.options : []));
    const row = [
      code([commandPath(command), ...usage].join(" ")),
      command.description(),
      flags.map(describe).join("<br>"),
    ];
    // Commander does not tell whether a command that has subcommands also does something itself.
    const isRunnable = Boolean(Reflect.get(command, "_actionHandler"));
    return [...(isRunnable ? [row] : []), ...children(command).flatMap(rows)];
  }

  const groups = Map.groupBy(children(program), (command) => command.helpGroup().replace(/:$/, ""));
  return sections(groups, (commands) => table(["Command", "What it does", "Flags"], commands.flatMap(rows)));
}

function routeReference(paths: Record<string, Record<string, Operation>>): string {
  const rows = Object.keys(paths)
    .sort()
    .flatMap((path) =>
      Object.entries(paths[path] ?? {}).map(([method, operation]) => [
        code(`${operation["x-websocket"] ? "WS" : method.toUpperCase()} ${path}`),
        operation["x-scope"],
        operation["x-agents"] ?? "",
        operation.summary,
      ]),
    );
  return table(["Route", "Scope", "Sessions", "What it does"], rows);
}

function settingReference(settings: SettingInfo[], level: SettingInfo["level"]): string {
  const row = (setting: SettingInfo): string[] => {
    const names = [level === "env" ? undefined : setting.key, setting.env].flatMap((name) => (name ? code(name) : []));
    const byDefault = String(setting.default ?? "");
    const choices = setting.choices ? ` One of ${setting.choices.map(code).join(", ")}.` : "";
    return [names.join("<br>"), byDefault && code(byDefault), setting.help + choices];
  };
  const groups = Map.groupBy(
    settings.filter((setting) => setting.level === level),
    (setting) => setting.group,
  );
  return sections(groups, (items) => table(["Name", "Default", "What it does"], items.map(row)));
}

function fill(page: string, name: string, content: string): void {
  const path = `${packageRoot}/docs/${page}`;
  const between = new RegExp(`(<!-- generated: ${name} -->).*?(<!-- end -->)`, "s");
  const text = readFileSync(path, "utf8");
  if (!between.test(text)) throw new Error(`${path} has no markers for "${name}"`);
  writeFileSync(
    path,
    text.replace(between, (_, start: string, end: string) => `${start}\n\n${content}\n\n${end}`),
  );
}

await using server = await startServer();
const { paths } = await server.api.call("GET /api/openapi.json");
const settings = await server.api.call("GET /api/settings/table");
fill("cli.md", "commands", commandReference());
fill("api.md", "routes", routeReference(paths as Record<string, Record<string, Operation>>));
for (const level of ["env", "global", "repo"] as const)
  fill("configuration.md", level, settingReference(settings, level));
