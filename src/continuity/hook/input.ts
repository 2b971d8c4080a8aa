import type { Readable } from "node:stream";

const mostInputBytes = 8 * 1024 * 1024;

/** A client may leave the stream open, or send without end. */
export function readPayload(stream: Readable, patienceMs: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    const parts: Buffer[] = [];
    let bytes = 0;
    const finish = () => resolve(bytes > mostInputBytes ? undefined : Buffer.concat(parts).toString());
    // After one more look at the stream: a machine under load may have used the time up by starting Node.
    setTimeout(() => setImmediate(finish), patienceMs);
    stream.on("end", finish).on("error", finish);
    stream.on("data", (part: Buffer) => {
      bytes += part.length;
      if (bytes <= mostInputBytes) parts.push(part);
    });
  });
}
