/** `node:crypto` is loaded on first use, because a search that finds no changed file hashes nothing. */
export function sha256(content: string | Uint8Array): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", content);
}

/** The first 128 bits of the content's SHA-256, in hexadecimal. */
export function fingerprint(content: string | Uint8Array): string {
  return sha256(content).slice(0, 32);
}

export function randomId(length = 12): string {
  return crypto.randomUUID().replaceAll("-", "").slice(0, length);
}
