import { z } from "zod";
import type { Context } from "../base/context";
import { Fault } from "../base/errors";
import { type Caller, Reply, route } from "../base/routes";
import { insufficientScope, unauthorized } from "./access";
import { type Auth, cookieHeader } from "./auth";
import { LoginLimit } from "./login-limit";
import { password } from "./settings";
import type { Sockets } from "./sockets";
import { TokenEntry } from "./tokens";

const Ok = z.object({ ok: z.boolean() });

/** A token that could mint tokens would outlive its own revocation. */
function requireOwner(caller: Caller): void {
  if (caller.kind === "operator" && (caller.via === "cookie" || caller.via === "local")) return;
  throw insufficientScope("A token cannot manage access. Use the HUD, or the CLI on the server's own account.");
}

export function authRoutes({ clock, settings }: Context, auth: Auth, sockets: Sockets) {
  const { logins, tokens } = auth;
  const limit = new LoginLimit(clock);
  return {
    "GET /api/login": route({
      summary: "Whether the request has a valid login cookie",
      scope: "public",
      response: z.object({ loggedIn: z.boolean() }),
      handle: ({ request }) => ({ loggedIn: auth.login(request) !== null }),
    }),
    "POST /api/login": route({
      summary: "Exchange the password for the login cookie",
      scope: "public",
      body: z.object({ password: z.string().max(1024) }),
      response: Ok,
      async handle({ body, address, request }) {
        limit.attempt(address);
        if (!(await logins.isPassword(body.password))) throw unauthorized("That is not the password.");
        limit.succeeded(address);
        return new Reply({ ok: true }, { headers: { "set-cookie": cookieHeader(request, logins.issue()) } });
      },
    }),
    "POST /api/logout": route({
      summary: "End this browser's login",
      scope: "full",
      response: Ok,
      async handle({ request }) {
        const login = auth.login(request);
        if (login) await logins.end(login.id);
        if (login) sockets.revoke(({ credential }) => credential === login.id);
        return new Reply({ ok: true }, { headers: { "set-cookie": cookieHeader(request, "") } });
      },
    }),
    "GET /api/me": route({
      summary: "Check the credential, and tell its scope",
      scope: "read",
      response: z.object({ authenticated: z.boolean(), scope: TokenEntry.shape.scope.optional() }),
      handle: ({ caller }) => ({ authenticated: true, scope: caller.kind === "operator" ? caller.scope : undefined }),
    }),
    "POST /api/password": route({
      summary: "Set a new password, a random one unless given, and log every browser out",
      scope: "full",
      body: z.strictObject({ password: z.string().min(8).max(1024).optional() }),
      response: z.object({ ok: z.boolean(), password: z.string().optional() }),
      async handle({ body, caller }) {
        requireOwner(caller);
        if (settings.get(password) !== null) {
          const message = "The password comes from SHEPHERD_PASSWORD. Change it there and restart the server.";
          throw new Fault(409, "password_from_env", message);
        }
        const chosen = await logins.setPassword(body.password);
        sockets.revoke((identity) => identity.caller.kind === "operator" && identity.caller.via === "cookie");
        return { ok: true, password: body.password ? undefined : chosen };
      },
    }),
    "GET /api/access-tokens": route({
      summary: "The access tokens, newest first",
      scope: "full",
      response: z.object({ tokens: z.array(TokenEntry) }),
      handle({ caller }) {
        requireOwner(caller);
        return { tokens: tokens.list() };
      },
    }),
    "POST /api/access-tokens": route({
      summary: "Mint an access token, which is shown only this once",
      scope: "full",
      status: 201,
      body: z.strictObject({
        name: z.string().trim().min(1).max(64),
        scope: TokenEntry.shape.scope.default("full"),
        expiresInDays: z.literal([30, 90, 365]).nullable().default(null),
      }),
      response: z.object({ token: z.string(), entry: TokenEntry }),
      handle({ body, caller }) {
        requireOwner(caller);
        return tokens.mint(body.name, body.scope, body.expiresInDays);
      },
    }),
    "DELETE /api/access-tokens/:id": route({
      summary: "Revoke a token and close its sockets; a token of any scope may revoke itself",
      scope: "full",
      response: Ok,
      async handle({ params: { id }, caller }) {
        if (caller.kind !== "operator" || caller.tokenId !== id) requireOwner(caller);
        if (!(await tokens.revoke(id))) throw new Fault(404, "token_not_found", `There is no token ${id}.`);
        sockets.revoke(({ credential }) => credential === id);
        return { ok: true };
      },
    }),
  };
}
