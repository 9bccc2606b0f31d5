import { expect, test } from "bun:test";
import { scopeOf } from "./scope";

const PATHS = ["README.md", "docs/a.md", "docs/api/b.md", "docs.ts", "shepherd.toml"];

test.each([
  [["docs"], ["docs/a.md", "docs/api/b.md"]],
  [
    ["./docs/", "./README.md"],
    ["README.md", "docs/a.md", "docs/api/b.md"],
  ],
  [["docs/*"], ["docs/a.md"]],
  [["docs/**", "!docs/api"], ["docs/a.md"]],
  [["docs/**", "!/docs/api/"], ["docs/a.md"]],
  [
    ["**", "!docs/**"],
    ["README.md", "docs.ts"],
  ],
  [["!docs"], []],
])("%j names %j", (globs, named) => {
  expect(PATHS.filter(scopeOf(globs))).toEqual(named);
});
