// Previews and the heavy-check slot, read once for all the rows that show them.
import { type Answer, api } from "../data/api";
import { followed } from "../data/followed";

export const previews = followed(
  () => api.call("GET /api/preview"),
  ["session:preview", "session:preview-serve", "settings:changed"],
);

export const slot = followed(() => api.call("GET /api/heavy-slot"), ["heavyslot:status"]);

/** Null when this browser has no way to the preview, which listens only on the server's loopback. */
export function previewUrl({ previewPort, tailnetUrl }: Answer<"GET /api/preview">[string]): string | null {
  const { hostname } = location;
  if (hostname === "localhost" || hostname === "127.0.0.1") return `http://${hostname}:${previewPort}/`;
  return hostname === "[::1]" ? `http://127.0.0.1:${previewPort}/` : (tailnetUrl ?? null);
}

export function openInTab(url: string): void {
  window.open(url, "_blank", "noopener,noreferrer");
}
