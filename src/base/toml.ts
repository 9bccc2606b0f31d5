import { parse, TomlError } from "smol-toml";
import type { z } from "zod";
import { Fault } from "./errors";
import { validate } from "./validate";

/** Reads a TOML file's text. A multi-line string, such as a script, gets no `\r`. A refusal names the file and the line or key. */
export function parseToml<Schema extends z.ZodType>(schema: Schema, text: string, fileName: string): z.output<Schema> {
  try {
    return validate(schema, parse(text.replaceAll("\r\n", "\n")), fileName);
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    throw new Fault(400, "invalid_input", `${fileName}, line ${cause.line}: ${cause.message.split("\n")[0]}`, {
      cause,
    });
  }
}
