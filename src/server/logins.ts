import { sql } from "kysely";
import type { Context } from "../base/context";
import type { Migration } from "../base/database";
import { digest, randomSecret } from "./secrets";

declare module "../base/database" {
  interface Tables {
    /** One row. `epoch` counts changes of the password and is signed into each cookie, so a change ends all logins. */
    operator: { cookieSecret: string; passwordHash: string | null; epoch: number };
    /** Logins that were ended while a copy of their cookie could still be valid. */
    endedLogins: { id: string; endedAt: number };
  }
}

export const loginMigrations: Migration[] = [
  {
    name: "logins-1",
    async up(db) {
      await sql`CREATE TABLE operator (cookieSecret TEXT NOT NULL, passwordHash TEXT, epoch INTEGER NOT NULL)`.execute(
        db,
      );
      await sql`CREATE TABLE endedLogins (id TEXT PRIMARY KEY, endedAt INTEGER NOT NULL)`.execute(db);
      await db.insertInto("operator").values({ cookieSecret: randomSecret(), passwordHash: null, epoch: 0 }).execute();
    },
  },
];

export const LOGIN_LIFE_MS = 7 * 24 * 3600_000;

/** OWASP's recommendation for argon2id; the memory is in KiB. */
const HASH_OPTIONS = { algorithm: "argon2id", memoryCost: 19_456, timeCost: 2 } as const;

export interface Login {
  id: string;
  issuedAt: number;
}

/** The operator's password, and the signed cookies that browsers get for it. */
export class Logins {
  private constructor(
    private readonly context: Pick<Context, "db" | "clock">,
    private readonly secret: string,
    private password: { passwordHash: string | null; epoch: number },
    private readonly ended: Set<string>,
  ) {}

  static async load(context: Pick<Context, "db" | "clock">, pinnedSecret: string | null): Promise<Logins> {
    const { db, clock } = context;
    const { cookieSecret, ...password } = await db.selectFrom("operator").selectAll().executeTakeFirstOrThrow();
    await db
      .deleteFrom("endedLogins")
      .where("endedAt", "<", clock.now() - LOGIN_LIFE_MS)
      .execute();
    const ended = await db.selectFrom("endedLogins").select("id").execute();
    return new Logins(context, pinnedSecret ?? cookieSecret, password, new Set(ended.map((row) => row.id)));
  }

  get hasPassword(): boolean {
    return this.password.passwordHash !== null;
  }

  async isPassword(text: string): Promise<boolean> {
    return this.password.passwordHash !== null && Bun.password.verify(text.normalize(), this.password.passwordHash);
  }

  /** Sets the password, a random one unless given, and returns it. */
  async setPassword(text = randomSecret(15)): Promise<string> {
    const passwordHash = await Bun.password.hash(text.normalize(), HASH_OPTIONS);
    const password = { passwordHash, epoch: this.password.epoch + 1 };
    await this.context.db.updateTable("operator").set(password).execute();
    this.password = password;
    return text;
  }

  /** A cookie's value: for a new login, or for the renewal of the one named. */
  issue(id = randomSecret(12)): string {
    const claim = `${id}.${this.context.clock.now()}`;
    return `${claim}.${this.sign(claim)}`;
  }

  verify(cookie: string): Login | null {
    const [id = "", issuedAt = "", signature = ""] = cookie.split(".");
    if (digest(signature) !== digest(this.sign(`${id}.${issuedAt}`)) || this.ended.has(id)) return null;
    return this.context.clock.now() - Number(issuedAt) < LOGIN_LIFE_MS ? { id, issuedAt: Number(issuedAt) } : null;
  }

  async end(id: string): Promise<void> {
    this.ended.add(id);
    await this.context.db.replaceInto("endedLogins").values({ id, endedAt: this.context.clock.now() }).execute();
  }

  private sign(claim: string): string {
    return new Bun.CryptoHasher("sha256", this.secret).update(`${this.password.epoch}.${claim}`).digest("base64url");
  }
}
