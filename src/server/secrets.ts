export function randomSecret(bytes = 32): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(bytes))).toString("base64url");
}

/** Secrets are stored and compared as digests, so neither the database nor a comparison's timing gives one away. */
export function digest(secret: string): string {
  return Bun.CryptoHasher.hash("sha256", secret, "hex");
}
