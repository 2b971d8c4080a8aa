/** Loaded on first use: a search that finds no changed file hashes nothing. */
export function sha256(content: string | Uint8Array): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", content);
}

/** 128 bits that stand for the content. */
export function fingerprint(content: string | Uint8Array): string {
  return sha256(content).slice(0, 32);
}

export function randomId(length = 12): string {
  return crypto.randomUUID().replaceAll("-", "").slice(0, length);
}
