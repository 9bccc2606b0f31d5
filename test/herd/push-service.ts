// A push service on loopback that stands for the browser too: it holds the keys, and decrypts as RFC 8291 says.
import { createDecipheriv, createECDH, hkdfSync, randomBytes } from "node:crypto";
import type { PushPayload } from "../../src/herd/notifications/wire";

export function startPushService() {
  const browser = createECDH("prime256v1");
  const [publicKey, auth] = [browser.generateKeys(), randomBytes(16)];
  const received: (PushPayload & { device: string; authorization: string })[] = [];
  /** By device; 201 unless set. */
  const statuses: Record<string, number> = {};

  function decrypt(body: Buffer): PushPayload {
    const [salt, sender, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
    const info = Buffer.concat([Buffer.from("WebPush: info\0"), publicKey, sender]);
    const secret = Buffer.from(hkdfSync("sha256", browser.computeSecret(sender), auth, info, 32));
    const derive = (name: string, bytes: number) =>
      Buffer.from(hkdfSync("sha256", secret, salt, `Content-Encoding: ${name}\0`, bytes));
    const cipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
    cipher.setAuthTag(record.subarray(-16));
    const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
    return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)).toString());
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    maxRequestBodySize: 4096,
    async fetch(request) {
      const device = new URL(request.url).pathname.slice(1);
      const status = statuses[device] ?? 201;
      const payload = decrypt(Buffer.from(await request.arrayBuffer()));
      if (status === 201)
        received.push({ ...payload, device, authorization: request.headers.get("authorization") ?? "" });
      return new Response(null, { status });
    },
  });

  return {
    received,
    statuses,
    subscription: (device: string) => ({
      endpoint: `${server.url.origin}/${device}`,
      keys: { p256dh: publicKey.toString("base64url"), auth: auth.toString("base64url") },
    }),
    [Symbol.dispose]: () => void server.stop(true),
  };
}
