// The lone hub's page and its assets, which need no token. They are bundled on first use and then kept in memory.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { bundleDir } from "../base/bundles";

const HASHED = "assets/[name]-[hash].[ext]";

/** The page holds a token and shows what agents wrote, so nothing but its own files may run or be reached. */
const POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
].join("; ");

let site: Promise<Map<string, Blob>> | undefined;

async function loadSite(): Promise<Map<string, Blob>> {
  const dir = await bundleDir("web/board/index.html", {
    target: "browser",
    minify: true,
    define: { "process.env.NODE_ENV": '"production"' },
    publicPath: "/",
    naming: { entry: "[name].[ext]", chunk: HASHED, asset: HASHED },
  });
  const files = new Map<string, Blob>();
  for (const name of ["index.html", ...(await readdir(join(dir, "assets"))).map((asset) => `assets/${asset}`)]) {
    const file = Bun.file(join(dir, name));
    files.set(`/${name}`, new Blob([await file.bytes()], { type: file.type }));
  }
  return files;
}

/** Null leaves the request to the hub's routes. */
export async function serveBoardPage(request: Request): Promise<Response | null> {
  if (request.method !== "GET" && request.method !== "HEAD") return null;
  const { pathname } = new URL(request.url);
  const isPage = /^\/(board(\/\w*)?)?$/.test(pathname);
  if (!isPage && !pathname.startsWith("/assets/")) return null;
  site ??= loadSite().catch((error: unknown) => {
    site = undefined;
    throw error;
  });
  const file = (await site).get(isPage ? "/index.html" : pathname);
  if (!file) return null;
  const headers = {
    "cache-control": isPage ? "no-cache" : "public, max-age=31536000, immutable",
    "content-security-policy": POLICY,
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
  };
  return new Response(file, { headers });
}
