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

test("the transcript's question parts labels from descriptions, and the answer is still the label on screen", () => {
  const block = menu("Ask · Store\nWhich data\nbase?", ["SQLite One file", "Postgres A server"]);
  const ask = readAsk(block, { text: "Which database?", options: ["SQLite", "Postgres"] });
  expect(ask).toMatchObject({ text: "Which database?", subject: [] });
  expect(ask.options[1]).toEqual({ label: "Postgres", description: "A server", answer: "Postgres A server" });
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
