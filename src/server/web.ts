import { join } from "node:path";
import { bundleDir, packageRoot } from "../base/bundles";
import { isWithin } from "../base/files";

const ENTRY = "web/index.html";

let bundle: Promise<string> | undefined;

/** A file of the HUD, or null when it has no such file. */
export async function serveWeb(request: Request): Promise<Response | null> {
  if (!(await Bun.file(join(packageRoot, ENTRY)).exists())) return null;
  bundle ??= bundleDir(ENTRY, { target: "browser", minify: true, splitting: true, publicPath: "/" });
  const dir = await bundle;
  const { pathname } = new URL(request.url);
  const path = join(dir, pathname.includes(".") ? pathname : "index.html");
  const file = Bun.file(path);
  return isWithin(dir, path) && (await file.exists()) ? new Response(file) : null;
}
