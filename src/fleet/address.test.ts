import { expect, test } from "bun:test";
import fc from "fast-check";
import { errorMessage } from "../base/errors";
import { brokerAddress } from "./address";
import { projectKey } from "./projects";

test.each([
  ["nats://desk:hunter2@broker.example", "must start with tls://"],
  ["tls://broker.example", "needs credentials"],
  ["nats://desk@127.0.0.1", "needs credentials"],
  ["tls://desk:hunter2/x@broker.example", "Percent-encode"],
  ["tls://desk:hunter2%@broker.example", "as %25"],
  ["desk:hunter2@broker.example", "is not tls://"],
])("%s is refused, and the message has no password", async (url, words) => {
  const message = await Promise.try(() => brokerAddress(url, null, null)).then(() => "accepted", errorMessage);
  expect(message).toContain(words);
  expect(message).not.toContain("hunter2");
});

test.if(process.platform === "linux")("a file of credentials that a sandbox shows is refused", () => {
  expect(() => brokerAddress("tls://broker.example", "/usr/bin/env", null)).toThrow("can read from a sandbox");
});

test("any password survives the URL", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1, unit: "grapheme" }), (pass) => {
      expect(brokerAddress(` tls://desk:${encodeURIComponent(pass)}@broker.example/\n`, null, null)).toEqual({
        server: "broker.example:4222",
        login: { user: "desk", pass },
        tls: {},
      });
    }),
    { seed: 1 },
  );
});

test.each([
  "git@github.com:Owner/Repo.git",
  "https://user:token@github.com/owner/repo",
  "ssh://git@ssh.github.com:443/owner/repo.git/",
])("%s is one project", (remote) => {
  expect(projectKey(remote)).toBe("github.com/owner/repo");
});

test("subgroups tell projects apart, and a relative path is no project", () => {
  expect(projectKey("git@git.example:a/team/app.git")).not.toBe(projectKey("git@git.example:b/team/app.git"));
  expect(projectKey("../app")).toBeNull();
});
