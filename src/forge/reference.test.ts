import { expect, test } from "bun:test";
import fc from "fast-check";
import { parsePrReference, parseRemote } from "./reference";

const repo = { host: "github.com", owner: "owner", name: "re.po" };

test.each([
  [" #42 ", undefined],
  ["owner/re.po#42", { owner: "owner", name: "re.po" }],
  ["https://www.GitHub.com/owner/re.po/pull/42/files?w=1#diff", repo],
  ["https://github.com/owner/re.po/pull/42.diff", repo],
  ["http://git.example:3000/gitea/owner/re.po/pulls/42", { ...repo, host: "git.example:3000" }],
])("%s is a PR", (text, expected) => {
  expect(parsePrReference(text)).toEqual({ repo: expected, number: 42 });
});

test.each([
  "",
  "0",
  "4.2",
  "9999999999",
  "owner#1",
  "../..#1",
  "https://me:secret@github.com/o/r/issues/1",
  "https://github.com/o/r/pull/1x",
])("%j is not a PR", (text) => expect(() => parsePrReference(text)).toThrow(/^(?!.*secret).*is not a PR/));

test.each([
  "git@github.com:owner/re.po.git",
  "github.com:/owner/re.po",
  "ssh://git@ssh.github.com:443/owner/re.po.git",
  "https://me:secret@github.com/owner/re.po.git/",
  "git://GitHub.com/owner/re.po",
])("%s is a remote", (text) => expect(parseRemote(text)).toEqual(repo));

test.each(["/srv/owner/repo.git", "../owner/repo", "file:///srv/owner/repo", "https://github.com/owner"])(
  "%s is on no forge",
  (text) => expect(parseRemote(text)).toBeNull(),
);

test("whatever is accepted has names that are safe in a path", () => {
  const piece = fc.constantFrom(
    "https://",
    "git@",
    "host",
    ":",
    "/",
    "..",
    ".",
    "%2e",
    "a",
    "#",
    "1",
    "/pull/",
    "\n",
    '"',
  );
  const safe = expect.stringMatching(/^[\w.-]*[\w-][\w.-]*$/);
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const found = [parseRemote(pieces.join(""))];
      try {
        found.push(parsePrReference(pieces.join("")).repo);
      } catch (error) {
        expect(error.code).toBe("forge_bad_reference");
      }
      for (const named of found.filter(Boolean)) expect([named.owner, named.name]).toEqual([safe, safe]);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
