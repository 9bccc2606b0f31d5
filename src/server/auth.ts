import type { Context } from "../base/context";
import type { Caller } from "../base/routes";
import { LOGIN_LIFE_MS, type Login, Logins } from "./logins";
import { digest } from "./secrets";
import { cookieSecret, envToken } from "./settings";
import { Tokens } from "./tokens";

export const COOKIE_NAME = "shepherd_session";

/** A cookie in use is renewed at this age, and not with every answer. */
const RENEW_AFTER_MS = 3600_000;

export interface Identity {
  caller: Caller;
  /** The token's or login's id, by which its sockets are found when it ends. */
  credential?: string;
  expiresAt?: number | null;
  /** A Set-Cookie header for the answer. */
  renewal?: string;
}

export const ANONYMOUS: Identity = { caller: { kind: "anonymous" } };

/** Tells which operator credential a request on the main listener carries. */
export class Auth {
  private constructor(
    private readonly context: Context,
    readonly logins: Logins,
    readonly tokens: Tokens,
    private readonly fixedTokens: Map<string, "local" | "env">,
  ) {}

  static async load(context: Context, localToken: string): Promise<Auth> {
    const fixedTokens = new Map<string, "local" | "env">([[digest(localToken), "local"]]);
    const fromEnv = context.settings.get(envToken);
    if (fromEnv) fixedTokens.set(digest(fromEnv.trim()), "env");
    const logins = await Logins.load(context, context.settings.get(cookieSecret));
    return new Auth(context, logins, await Tokens.load(context), fixedTokens);
  }

  identify(request: Request): Identity {
    const bearer = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    if (bearer) return this.identifyToken(digest(bearer));
    const login = this.login(request);
    if (!login) return ANONYMOUS;
    const isDue = this.context.clock.now() - login.issuedAt > RENEW_AFTER_MS;
    return {
      caller: { kind: "operator", scope: "full", via: "cookie" },
      credential: login.id,
      renewal: isDue ? cookieHeader(request, this.logins.issue(login.id)) : undefined,
    };
  }

  login(request: Request): Login | null {
    const cookie = new Bun.CookieMap(request.headers.get("cookie") ?? "").get(COOKIE_NAME);
    return cookie ? this.logins.verify(cookie) : null;
  }

  private identifyToken(hash: string): Identity {
    const via = this.fixedTokens.get(hash);
    if (via) return { caller: { kind: "operator", scope: "full", via } };
    const token = this.tokens.use(hash);
    if (!token) return ANONYMOUS;
    const { id, scope, expiresAt } = token;
    return { caller: { kind: "operator", scope, via: "token", tokenId: id }, credential: id, expiresAt };
  }
}

/** The Set-Cookie header that stores `value`, or removes the cookie when that is empty. */
export function cookieHeader(request: Request, value: string): string {
  const secure = ["x-forwarded-proto", "origin"].some((name) => request.headers.get(name)?.startsWith("https"));
  const maxAge = value ? LOGIN_LIFE_MS / 1000 : 0;
  return new Bun.Cookie(COOKIE_NAME, value, { httpOnly: true, sameSite: "strict", secure, maxAge }).serialize();
}
