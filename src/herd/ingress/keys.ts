import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { readTextFile, writePrivateFile } from "../../base/files";

const HEADER = "X-Shepherd-Ingress-Key";

/** A session's id shows in process lists, so its requests also carry a key that only this server can make. */
export class SessionKeys {
  private readonly secret: string;

  constructor(secretPath: string) {
    const stored = readTextFile(secretPath);
    this.secret = stored || randomBytes(32).toString("hex");
    if (!stored) writePrivateFile(secretPath, this.secret);
  }

  headerLine(sessionId: string): string {
    return `${HEADER}: ${this.keyOf(sessionId)}\n`;
  }

  /** The session that `key` was made for. */
  verify(key: string): string | null {
    const [sessionId = ""] = key.split(".");
    const [given, expected] = [Buffer.from(key), Buffer.from(this.keyOf(sessionId))];
    return given.length === expected.length && timingSafeEqual(given, expected) ? sessionId : null;
  }

  private keyOf(sessionId: string): string {
    return `${sessionId}.${createHmac("sha256", this.secret).update(sessionId).digest("base64url")}`;
  }
}
