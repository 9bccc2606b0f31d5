// Serves the HUD. It is bundled on first use and then kept in memory, so an update on disk cannot mix two versions.
import { readdir } from "node:fs/promises";
import { extname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type BundleOptions, bundleDir, packageRoot } from "../base/bundles";

const PAGE = "web/index.html";
const SERVICE_WORKER = "web/phone/service-worker.ts";
const PUBLIC_DIR = join(packageRoot, "web/phone/public");
const MANIFEST = "/manifest.webmanifest";

const BROWSER: BundleOptions = { target: "browser", minify: true, define: { "process.env.NODE_ENV": '"production"' } };
const HASHED = "assets/[name]-[hash].[ext]";

/** Styles may be inline because the terminal and the diff view write their own. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "worker-src 'self'",
  // Previews, each on a port of its own.
  "frame-src http://localhost:* http://127.0.0.1:* https:",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
].join("; ");

interface Asset {
  type: string;
  bytes: Uint8Array<ArrayBuffer>;
  etag: string;
  gzipped?: Promise<Uint8Array<ArrayBuffer>>;
}

let site: Promise<Map<string, Asset>> | undefined;

/** A file of the HUD, the page itself for any of its addresses, or null. */
export async function serveWeb(request: Request): Promise<Response | null> {
  site ??= loadSite().catch((error: unknown) => {
    site = undefined;
    throw error;
  });
  const assets = await site;
  const { pathname } = new URL(request.url);
  const isHashed = pathname.startsWith("/assets/");
  const found = assets.get(pathname) ?? (isHashed || extname(pathname) ? undefined : assets.get("/index.html"));
  if (!found) return null;

  const headers = new Headers({
    "content-type": found.type,
    "cache-control": isHashed ? "public, max-age=31536000, immutable" : "no-cache",
    etag: found.etag,
    vary: "accept-encoding",
    "content-security-policy": POLICY,
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
  });
  if (request.headers.get("if-none-match") === found.etag) return new Response(null, { status: 304, headers });
  const compress = /text|json|svg/.test(found.type) && request.headers.get("accept-encoding")?.includes("gzip");
  if (!compress) return new Response(found.bytes, { headers });
  headers.set("content-encoding", "gzip");
  found.gzipped ??= promisify(gzip)(found.bytes, { level: 9 });
  return new Response(await found.gzipped, { headers });
}

function asset(type: string, bytes: Uint8Array<ArrayBuffer>): Asset {
  return { type, bytes, etag: `W/"${Bun.hash(bytes).toString(36)}"` };
}

async function loadSite(): Promise<Map<string, Asset>> {
  const naming = { entry: "[name].[ext]", chunk: HASHED, asset: HASHED };
  const dirs = [PUBLIC_DIR, await bundleDir(PAGE, { ...BROWSER, splitting: true, publicPath: "/", naming })];
  if (await Bun.file(join(packageRoot, SERVICE_WORKER)).exists()) {
    dirs.push(await bundleDir(SERVICE_WORKER, { ...BROWSER, format: "iife", naming: "sw.js" }));
  }
  const assets = new Map<string, Asset>();
  for (const dir of dirs) {
    for (const entry of await readdir(dir, { recursive: true, withFileTypes: true }).catch(() => [])) {
      if (!entry.isFile()) continue;
      const path = join(entry.parentPath, entry.name);
      const file = Bun.file(path);
      assets.set(path.slice(dir.length), asset(file.type, await file.bytes()));
    }
  }
  const page = assets.get("/index.html");
  if (page && assets.has(MANIFEST)) {
    // Added here because the bundler would take these for sources of its own, and move them.
    const links = `<link rel="manifest" href="${MANIFEST}"><link rel="apple-touch-icon" href="/apple-touch-icon.png">`;
    const html = Buffer.from(page.bytes).toString().replace("</head>", `${links}</head>`);
    assets.set("/index.html", asset(page.type, Buffer.from(html)));
  }
  return assets;
}
