// Previews as this machine can have them.
import { Fault } from "../../base/errors";
import { log } from "../../base/log";
import type { Herd } from "../../herd/herd";
import { previewPortBase, previewPortCount } from "../settings";
import type { Detector } from "./detector";
import { LsofDetector } from "./lsof-detector";
import { Previews } from "./previews";
import { ProcDetector } from "./proc-detector";
import { readTailnet, type Tailnet } from "./tailscale";

export function hudPort({ addresses }: Herd): number {
  return Number(new URL(addresses.url).port || 80);
}

function checkRange(herd: Herd): void {
  const { settings } = herd.context;
  const first = settings.get(previewPortBase);
  const last = first + settings.get(previewPortCount) - 1;
  const clash = [hudPort(herd), Number(new URL(herd.addresses.ingressUrl).port)].find(
    (it) => it >= first && it <= last,
  );
  if (!clash && last <= 65_535) return;
  const problem = clash ? `include the server's own port ${clash}` : "go beyond 65535";
  const message = `The preview ports, ${first} to ${last}, ${problem}. Set SHEPHERD_PREVIEW_PORT_BASE to another range.`;
  throw new Fault(400, "invalid_input", message);
}

function detectorFor({ context }: Herd): Detector | null {
  if (context.settings.get(previewPortCount) === 0) return null;
  if (process.platform === "linux") return new ProcDetector();
  return process.platform === "darwin" ? new LsofDetector() : null;
}

/** The names in SHEPHERD_ALLOWED_HOSTS, a setting of the layer above. */
function allowedNames({ context: { settings } }: Herd): string[] {
  const row = settings.table.find(({ key }) => key === "allowedHosts");
  const entries = row ? (settings.get(row) as string[]) : [];
  return entries.flatMap((entry) => URL.parse(entry.includes("//") ? entry : `http://${entry}`)?.hostname ?? []);
}

export async function createPreviews(herd: Herd): Promise<{ previews: Previews; tailnet: Tailnet | null }> {
  checkRange(herd);
  const tailnet = await readTailnet(herd.context.env, hudPort(herd)).catch((error: Error) => {
    log.warn(`Tailscale is left out until the next start: ${error.message}`);
    return null;
  });
  const previewHost = tailnet?.name ?? null;
  const hosts = [...allowedNames(herd), ...(previewHost ? [previewHost] : [])];
  return { previews: new Previews(herd, detectorFor(herd), { previewHost, hosts }), tailnet };
}
