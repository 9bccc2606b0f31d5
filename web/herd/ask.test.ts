import { expect, test } from "bun:test";
import { readAsk } from "./ask";

const menu = (title, labels, tail = []) => ({ title, tail, options: labels.map((label) => ({ label })) });

test("a permission prompt keeps every line of its subject, whether the question comes last or first", () => {
  expect(readAsk(menu("Bash command\nls a?\nrm b\nDo you want to proceed?", ["Yes"]), null)).toMatchObject({
    text: "Do you want to proceed?",
    subject: ["Bash command", "ls a?", "rm b"],
  });
  expect(readAsk(menu("Run this command?\n$ rm b", ["Yes"]), null)).toMatchObject({
    text: "Run this command?",
    subject: ["$ rm b"],
  });
});

test("a question that the terminal has wrapped is worded as in the transcript", () => {
  const block = menu("Ask · Store\nWhich data\nbase?", ["SQLite", "Postgres"]);
  expect(readAsk(block, { text: "Which database?", options: [] })).toMatchObject({
    text: "Which database?",
    subject: [],
  });
});

test("a question that is not the one on screen is not shown", () => {
  const ask = readAsk(menu("Delete the table?", ["Yes", "No"]), { text: "Add an index?", options: ["Yes", "No"] });
  expect(ask.text).toBe("Delete the table?");
});

test("the second of two options with one label is answered by its number", () => {
  expect(readAsk(menu("Which?", ["same", "same"]), null).options.map((option) => option.answer)).toEqual(["same", "2"]);
});

test("a prompt that could not be read shows the end of the screen", () => {
  const block = menu("The terminal waits for input", [], ["────", "Passphrase:"]);
  expect(readAsk(block, null).subject).toEqual(["Passphrase:"]);
});
