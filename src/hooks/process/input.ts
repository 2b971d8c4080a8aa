import type { Readable } from "node:stream";
import type { Row } from "../../agents/transcripts/json-lines.ts";
import { isRecord } from "../../platform/collections.ts";

const maxInputBytes = 8 * 1024 * 1024;

/** Undefined if no JSON object has arrived by the deadline. A client may leave the stream open, or send without end. */
export function readPayload(stream: Readable, deadline: number): Promise<Row | undefined> {
  return new Promise((resolve) => {
    const parts: Buffer[] = [];
    let bytes = 0;
    const parsed = () => (bytes > maxInputBytes ? undefined : payloadIn(Buffer.concat(parts).toString()));
    const finish = () => resolve(parsed());
    atDeadline(deadline, finish);
    stream.on("end", finish).on("error", finish);
    stream.on("data", (part: Buffer) => {
      bytes += part.length;
      if (bytes <= maxInputBytes) parts.push(part);
      const payload = part.subarray(-8).includes("}") ? parsed() : undefined;
      if (payload) resolve(payload);
    });
  });
}

/** After one more look at the streams: on a busy machine, what was waited for may be there unread. */
export const atDeadline = (deadline: number, giveUp: () => void) =>
  setTimeout(() => setImmediate(giveUp), Math.max(0, deadline - Date.now()));

function payloadIn(input: string): Row | undefined {
  try {
    const payload = JSON.parse(input.trimStart());
    return isRecord(payload) ? payload : undefined;
  } catch {
    return undefined;
  }
}
