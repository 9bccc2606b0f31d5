import { expect, test } from "bun:test";
import fc from "fast-check";
import { areasOverlap, globsMatch, MAX_ALTERNATIVES, parseGlobs, parsePath } from "./glob";

const overlap = (a: string | string[], b: string | string[]) =>
  areasOverlap(parseGlobs([a].flat()), parseGlobs([b].flat()));

test.each([
  ["**/*.md", "src/a.ts", false],
  ["**/*.md", "docs/", true],
  ["src/*.ts", "src/*.css", false],
  ["src/a*.ts", "src/*b.ts", true],
  ["*.ts", "src/a.ts", false],
  ["app/[id]/page.tsx", "app/about/page.tsx", false],
  ["app/[id]/page.tsx", "app/[id]/*.tsx", true],
  ["app/[...slug]/page.tsx", "app/[...slug]/", true],
  ["app/(shop)/page.tsx", "app/*/page.tsx", true],
  ["src/auth", "src/auth/a.ts", true],
  ["src/auth", "src/**/*.ts", true],
  ["src/auth", "src/author.ts", false],
  ["conf.d", "conf.d/*.conf", true],
  [".", "a/b.ts", true],
  ["{src/a,lib/b}/*.ts", "lib/b/x.ts", true],
  ["{src/a,lib/b}/*.ts", "lib/a/x.ts", false],
  ["v{1..12}.sql", "v11.sql", true],
  ["v{01..12}.sql", "v13.sql", false],
  ["src/@(a|b).ts", "src/b.ts", true],
  ["src/@(a|b).ts", "src/c.ts", false],
  ["src/+(a|b).ts", "src/ab.ts", true],
  ["a.ts, b.ts", "b.ts", true],
  [" SRC\\A.ts ", "./src/x/../a.ts", true],
  ["caf\u00e9.md", "cafe\u0301.md", true],
  ["?.md", "😀.md", true],
  ["[!a].ts", "[a].ts", false],
  [["src/**", "!src/gen/**"], "src/gen/*.ts", false],
  [["src/**", "!**/*.test.ts"], "src/a.test.ts", false],
  [["src/**", "!src/gen/**"], "src/*/a.ts", true],
  [["src/**", "!**/*.test.ts"], "src/auth/*.test.ts", false],
  [["src/**", "!**/*.test.ts"], "src/auth/*.ts", true],
  [["src/**", "!src/gen/**"], "**/gen/a.ts", true],
  [["**/*.{js,ts}", "!**/*.js"], ["lib/", "!**/*.ts"], false],
  [["conf.d", "!conf.d/a.conf"], "conf.d/*", true],
  [["conf.d", "!conf.d/a.conf"], "conf.d/a.conf", false],
  [["app/**", "!app/[id]/**"], "app/[id]/*.tsx", false],
  ["src/+(a|b).ts", "src/c.ts", false],
  ["src/+(a|b).ts", "src/*c*.ts", false],
  ["src/x*(a|b).ts", "src/x.ts", true],
  ["src/!(*.test).ts", "src/*.test.ts", false],
  ["src/!(*.test).ts", "src/a.ts", true],
  ["src/!(*.{js,ts})", "src/*.ts", false],
  ["src/!(*.@(js|ts))", "src/*.css", true],
  ["!(docs)/**", "docs/a.md", false],
  ["Makefile", "**/*.ts", false],
  ["api/Dockerfile", "api/**/*.ts", false],
  ["Makefile", "**/make*", true],
  ["src/Profile", "**/*.ts", true],
  ["BUILD", "build/a.js", true],
])("%p and %p overlap: %p", (a, b, expected) => {
  expect([overlap(a, b), overlap(b, a)]).toEqual([expected, expected]);
});

test("a changed file's name is never read as a glob", () => {
  expect(areasOverlap(parseGlobs(["src/a.ts"]), parsePath("src/*.ts"))).toBe(false);
  expect(areasOverlap(parseGlobs(["app/[id]/*"]), parsePath("app/[id]/page.tsx"))).toBe(true);
  expect(globsMatch(["app/[id]/!(*.css)"], "app/[id]/page.tsx")).toBe(true);
  expect(globsMatch(["app/", "!app/[id]/+(page).tsx"], "app/[id]/page.tsx")).toBe(false);
  expect(areasOverlap(parseGlobs(["**/*.md"]), parsePath("Makefile"))).toBe(false);
});

test.each(["Src/", "src", "lib/../src/*", "lib/a.ts,src/a.ts", "./src/A.ts", "{lib,src}/**"])(
  "%p takes in src/a.ts",
  (glob) => {
    expect([globsMatch(["docs/", glob], "src/a.ts"), globsMatch([glob], "docs/a.ts")]).toEqual([true, false]);
  },
);

test("many stars and braces stay bounded", () => {
  expect(overlap(`${"**/a*/".repeat(80)}x.ts`, `${"*a/**/".repeat(80)}y.ts`)).toBe(false);
  expect(overlap(["**", `!**/*a${"?".repeat(40)}`], `**/*a${"?".repeat(40)}`)).toBe(true);
  expect(parseGlobs(["{a,b}".repeat(100)]).include.length).toBe(MAX_ALTERNATIVES + 1);
});

const byBun = (glob: string, paths: string[]) => {
  const matcher = new Bun.Glob(glob);
  return paths.map((path) => matcher.match(path));
};

/** Judges a pair by trying every path that could be a shortest witness, with another matcher. */
function agreesWithBruteForce(glob: fc.Arbitrary<string>, paths: string[], match = byBun, count = 150) {
  const plain = fc.sample(glob, { numRuns: count, seed: 5 });
  const bits = plain.map((text) => BigInt(`0b${match(text, paths).map(Number).join("")}`));
  const next = (n: number) => (n + 1) % plain.length;
  const globs = [...plain.map((text) => [text]), ...plain.map((text, n) => [text, `!./${plain[next(n)]}`])];
  const matched = [...bits, ...bits.map((own, n) => own & ~bits[next(n)])];
  const index = fc.nat(globs.length - 1);
  const verdicts = new Set<boolean>();
  fc.assert(
    fc.property(index, index, (a, b) => {
      const expected = (matched[a] & matched[b]) !== 0n;
      verdicts.add(expected);
      expect([globs[a], globs[b], overlap(globs[a], globs[b])]).toEqual([globs[a], globs[b], expected]);
    }),
    { numRuns: 3000, seed: 5 },
  );
  expect(verdicts.size).toBe(2);
}

function words(parts: string[], longest: number, glue: string): string[] {
  if (longest === 1) return parts;
  return [...parts, ...words(parts, longest - 1, glue).flatMap((word) => parts.map((part) => word + glue + part))];
}

test("overlap within a name agrees with brute force", () => {
  const token = fc.constantFrom("a", "b", "*", "*", "?", "[ab]", "[!a]", "[b-c]", "{a,c}");
  const glob = fc
    .array(token, { minLength: 1, maxLength: 3 })
    .map((tokens) => `${tokens.join("").replace(/\*+/g, "*")}.x`);
  agreesWithBruteForce(
    glob,
    words(["a", "b", "c", "d"], 5, "").map((name) => `${name}.x`),
  );
});

test("overlap of groups agrees with brute force, by bash's matcher", () => {
  const token = fc.constantFrom("a", "b", "?", "+(a|b)", "*(ab|c)", "+(a)", "!(a*)", "!(b|*c)", "@(a|bc)");
  const glob = fc.array(token, { minLength: 1, maxLength: 2 }).map((tokens) => `x${tokens.join("")}.x`);
  const names = ["", ...words(["a", "b", "c"], 5, ""), ...words(["a", "b", "c", "d"], 3, "")].map(
    (name) => `x${name}.x`,
  );
  const script = "for name; do [[ $name == $0 ]] && printf 1 || printf 0; done";
  const byBash = (text: string) =>
    [...Bun.spawnSync(["bash", "-O", "extglob", "-c", script, text, ...names]).stdout.toString()].map(
      (it) => it === "1",
    );
  agreesWithBruteForce(glob, names, byBash, 40);
});

test("overlap across folders agrees with brute force", () => {
  const folder = fc.constantFrom("a", "b", "*", "**", "**", "a*", "{a,b}", "{a/b,b}");
  const file = fc.constantFrom("a.x", "b.y", "*.x", "*.y", "a.*", "*");
  const glob = fc
    .tuple(fc.array(folder, { maxLength: 2 }), file)
    .map(([folders, name]) => [...folders, name].join("/"));
  const folders = ["", ...words(["a", "b", "c", "ab"], 4, "/").map((path) => `${path}/`)];
  agreesWithBruteForce(
    glob,
    folders.flatMap((path) => ["a.x", "a.y", "b.x", "b.y", "a.b.x", "a.b.y", "a.z"].map((name) => path + name)),
  );
});
