import { expect, test } from "bun:test";
import fc from "fast-check";
import { isSentTo } from "./cookies";
import { isWebTarget, refusal } from "./policy";

test("a navigation passes only if a browser would read its URL as a web address", () => {
  const scheme = fc.constantFrom("file:", "FiLe:", "fi\tle:", "chrome:", "view-source:http:", "devtools:", "", "/");
  const url = fc.tuple(fc.constantFrom("", " ", "\n", "\x01"), scheme, fc.webPath()).map((parts) => parts.join(""));
  const method = fc.constantFrom("Page.navigate", "Target.createTarget", "Fetch.continueRequest");
  fc.assert(
    fc.property(method, url, (method, url) => refusal(method, { url }) !== null),
    { seed: 1 },
  );
  fc.assert(
    fc.property(method, fc.webUrl(), (method, url) => !URL.canParse(url) || refusal(method, { url }) === null),
    { seed: 1 },
  );
});

test("commands of unknown domains, wrapped messages and the browser's own pages are refused", () => {
  const methods = [
    "Extensions.loadUnpacked",
    "Tracing.start",
    "Target.sendMessageToTarget",
    "Browser.grantPermissions",
  ];
  expect(methods.filter((method) => refusal(method, {}) === null)).toEqual([]);
  expect(refusal("Target.attachToTarget", { targetId: "1" })).toContain("flatten");
  const urls = ["chrome://settings", "chrome-extension://a/b", "devtools://x", "file:///a", "blob:chrome://a/1"];
  expect(urls.filter(isWebTarget)).toEqual([]);
});

test("a cookie is copied only for a host that it would be sent to", () => {
  const domains = ["app.shop.test", ".shop.test", ".app.shop.test", "shop.test", ".p.shop.test", "a.app.shop.test"];
  expect(domains.filter((domain) => isSentTo(["app.shop.test:8443"], { domain }))).toEqual(domains.slice(0, 3));
});
