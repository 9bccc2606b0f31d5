// A file name is any bytes, not always UTF-8. Between git and the file system a path is held as one character for
// each byte, and is decoded only to be shown.

export type RawPath = string;

export function rawText(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
}

export function toRaw(text: string): RawPath {
  return Buffer.from(text).toString("latin1");
}

export function fromRaw(raw: RawPath): string {
  return Buffer.from(raw, "latin1").toString();
}

export function splitNul(bytes: Uint8Array): RawPath[] {
  return rawText(bytes).split("\0").slice(0, -1);
}

export function joinNul(records: RawPath[]): Uint8Array {
  return Buffer.from(records.map((record) => `${record}\0`).join(""), "latin1");
}

export function onDisk(root: string, path: RawPath): Buffer {
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
}

/** The folders above `path`, nearest first. */
export function parentsOf(path: RawPath): RawPath[] {
  const parents = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) parents.push(path.slice(0, end));
  return parents;
}

const NAMED_ESCAPES = '\x07\b\t\n\v\f\r"\\';

/** Quotes as git does with `core.quotePath` off. */
export function quotePath(path: string): string {
  const escaped = path.replace(/[\x00-\x1f"\\\x7f]/g, (char) => {
    const name = 'abtnvfr"\\'[NAMED_ESCAPES.indexOf(char)];
    return `\\${name ?? char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  });
  return escaped === path ? path : `"${escaped}"`;
}
