import { expect, test } from "bun:test";
import { createProgram } from "./program";

const describe = (command) => [command.helpInformation(), ...command.commands.map(describe)];

test("a command is the same whether or not those after it are declared", () => {
  const all = createProgram().program.commands;
  for (const command of all) {
    const alone = createProgram(command.name()).program.commands.find((it) => it.name() === command.name());
    expect(describe(alone)).toEqual(describe(command));
  }
  expect(createProgram("completion").program.commands).toHaveLength(all.length);
  expect(createProgram("status").program.commands.length).toBeLessThan(all.length / 2);
});
