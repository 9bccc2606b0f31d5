import { expect, test } from "bun:test";
import { originGuard } from "./origin";

const guard = originGuard(["localhost", "::1", "Box.Example", "https://front.example:8443/", "extensionid"]);

function verdict(host, origin, hasToken) {
  try {
    guard(new Headers({ host, ...(origin && { origin }) }), hasToken);
    return "passes";
  } catch (error) {
    return error.code;
  }
}

test.each([
  ["localhost:7330", null, "passes", "passes"],
  ["localhost:7330", "http://localhost:7330", "passes", "passes"],
  ["[::1]:7330", "http://[::1]:7330", "passes", "passes"],
  ["192.0.2.5:7330", "http://192.0.2.5:7330", "passes", "passes"],
  ["box.example:443", "https://box.example", "passes", "passes"],
  ["127.0.0.1:7330", "https://box.example", "passes", "passes"],
  ["front.example", "https://front.example:8443", "passes", "passes"],
  ["localhost:7330", "http://localhost:5173", "forbidden_origin", "passes"],
  ["localhost:7330", "http://localhost", "forbidden_origin", "passes"],
  ["box.example", "https://box.example:8001", "forbidden_origin", "passes"],
  ["box.example:7330", "https://box.example", "forbidden_origin", "passes"],
  ["localhost:7330", "chrome-extension://extensionid", "forbidden_origin", "passes"],
  ["localhost:7330", "https://other.example", "forbidden_origin", "forbidden_origin"],
  ["other.example:7330", "http://other.example:7330", "forbidden_host", "forbidden_host"],
])("Host %s with Origin %s: a cookie %s, a token %s", (host, origin, withCookie, withToken) => {
  expect([verdict(host, origin, false), verdict(host, origin, true)]).toEqual([withCookie, withToken]);
});
