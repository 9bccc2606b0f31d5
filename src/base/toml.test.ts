import { expect, test } from "bun:test";
import { z } from "zod";
import { parseToml } from "./toml";

test("a script of several lines is the same with Windows line ends", () => {
  const text = 'setup = """\r\nnpm ci\r\necho "\\r"\r\n"""\r\n';
  expect(parseToml(z.object({ setup: z.string() }), text, "file")).toEqual({ setup: 'npm ci\necho "\r"\n' });
});
