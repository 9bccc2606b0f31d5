import { expect, test } from "bun:test";
import fc from "fast-check";
import { allows, entryFor, parseEndpoint } from "./hosts";
import { isPrivateAddress } from "./proxy";

test("an entry allows its exact host, on its own port or the web's", () => {
  const allowed = (target: string) => allows(["Pkg.Example.", "git.example:3000"], parseEndpoint(target));
  expect(["pkg.example:443", "PKG.example.:80", "git.example:3000"].filter((target) => !allowed(target))).toEqual([]);
  const others = ["pkg.example:22", "a.pkg.example:443", "pkg.example.org:443", "apkg.example:443", "git.example:443"];
  expect(others.filter(allowed)).toEqual([]);
});

test("only a host is an entry", () => {
  const bad = ["", "*.example", "https://a.example", "a.example/x", "me@a.example", "a.example:0", "a:70000", "a\nb"];
  expect(bad.filter(parseEndpoint)).toEqual([]);
  expect(parseEndpoint("0x7f.1:80")).toEqual({ host: "127.0.0.1", port: 80 });
});

test("the entry offered for a blocked target is one plain line, and allows that target", () => {
  const target = fc.tuple(
    fc.oneof(fc.domain(), fc.ipV4(), fc.string({ unit: "binary" })),
    fc.integer({ min: 1, max: 65535 }),
  );
  const property = fc.property(target, ([host, port]) => {
    const endpoint = parseEndpoint(`${host}:${port}`);
    return !endpoint || (/^[\w.:[\]-]+$/.test(entryFor(endpoint)) && allows([entryFor(endpoint)], endpoint));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("private addresses are known in each of their forms", () => {
  const inner = [
    "127.0.0.2",
    "0.0.0.0",
    "10.1.2.3",
    "169.254.1.1",
    "100.64.0.1",
    "::1",
    "::",
    "::ffff:10.0.0.1",
    "fd00::1",
  ];
  expect(inner.filter((address) => !isPrivateAddress(address))).toEqual([]);
  expect(["203.0.113.7", "172.32.0.1", "2001:db8::1"].filter(isPrivateAddress)).toEqual([]);
});
