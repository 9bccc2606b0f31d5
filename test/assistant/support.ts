import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { TestHerd } from "../support/herd";

/** A tool's result without its fence. */
export const unfence = (text: string) => JSON.parse(text.split("\n")[1] ?? "");

/** A line of the scripted model's script. */
export const tool = (name: string, input: object = {}) => `TOOL: mcp__shepherd__${name} ${JSON.stringify(input)}`;

export async function mint(herd: Pick<TestHerd, "api">, scope: "read" | "submit") {
  return (await herd.api.call("POST /api/access-tokens", { body: { name: scope, scope } })).token;
}

export async function mcpClient(url: string, token: string) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/api/mcp`), { requestInit }));
  return Object.assign(client, { [Symbol.asyncDispose]: () => client.close() });
}

/** The texts of the tool results in a request to the model. */
export function toolResults(request: string): string[] {
  const blocks = JSON.parse(request).messages.flatMap((message) => message.content);
  return blocks
    .filter((block) => block.type === "tool_result")
    .map(({ content }) => (typeof content === "string" ? content : content[0].text));
}

/** A site with a login form, whose cookie lasts only as long as a browser runs. */
export function startSite(host = "127.0.0.1") {
  const requests: string[] = [];
  const html = (body: string, init?: ResponseInit) =>
    new Response(
      `<!doctype html><title>Shop</title><link rel="icon" href="data:,"><body style="font: 20px sans-serif">${body}`,
      {
        ...init,
        headers: { "content-type": "text/html", ...init?.headers },
      },
    );
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { pathname, searchParams } = new URL(request.url);
      requests.push(pathname);
      if (pathname === "/away") return Response.redirect(searchParams.get("to") ?? "/");
      if (pathname === "/broken") {
        const script = `console.error("cart is", undefined, localStorage.note ?? ""); fetch("/missing?token=hunter2&page=2").then(() => { document.title = "Broken cart"; null.total })`;
        return html(`<h1>Your cart</h1><div style="height: 2000px; background: teal"></div><script>${script}</script>`);
      }
      if (pathname === "/login") {
        const cookie = `user=${(await request.formData()).get("user")}; HttpOnly`;
        return html("", { status: 303, headers: { location: "/", "set-cookie": cookie } });
      }
      if (pathname !== "/") return html("", { status: 404 });
      const user = /user=(\w+)/.exec(request.headers.get("cookie") ?? "")?.[1];
      const field = `<input name="user" onclick="fetch('/clicked')" style="position: fixed; left: 10%; top: 20%; width: 40%; height: 10%; font: inherit">`;
      return html(user ? `Welcome, ${user}` : `<form method="post" action="/login">Please log in ${field}</form>`);
    },
  });
  const entry = `${host}:${server.port}`;
  return { entry, url: `http://${entry}`, requests, [Symbol.dispose]: () => void server.stop(true) };
}

/** What a request offers besides Shepherd's tools. claude's placeholder is none that can be called. */
export function otherTools(request: string): string[] {
  const names = JSON.parse(request).tools.map(({ name }) => name);
  return names.filter((name) => !name.startsWith("mcp__shepherd__") && name !== "DeferredToolPlaceholder");
}
