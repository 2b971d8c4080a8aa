import { createHash } from "node:crypto";
import { replaceFile } from "../platform/durable.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import type { ModelFile } from "./manifest.ts";

export interface Download {
  readonly url: string;
  readonly expected: ModelFile;
  readonly destination: string;
  readonly onBytes: (count: number) => void;
  readonly signal?: AbortSignal;
}

const stallMs = 60_000;
const attempts = 3;

/** A failure that another try will not mend. */
class Refusal extends Error {}

/** The file appears at `destination` whole and verified, or not at all. */
export async function download(job: Download): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    let received = 0;
    const onBytes = (count: number) => {
      received += count;
      job.onBytes(count);
    };
    try {
      return await fetchOnce({ ...job, onBytes });
    } catch (error) {
      job.signal?.throwIfAborted();
      job.onBytes(-received);
      // With no byte received the network is absent, not flaky, and the user should not wait to hear so.
      if (received > 0 && attempt < attempts && !(error instanceof Refusal)) continue;
      const cause = error instanceof Error && error.cause ? error.cause : error;
      throw new AmsError(
        "MODEL_UNAVAILABLE",
        `Could not download ${job.expected.path} from ${URL.parse(job.url)?.host ?? "HF_ENDPOINT"}: ${messageOf(cause) || "no connection"}.`,
        "Check the network, or set HTTPS_PROXY or HF_ENDPOINT, then run `ams index` again.",
      );
    }
  }
}

async function fetchOnce({ url, expected, destination, onBytes, signal }: Download): Promise<void> {
  // Node's own fetch ignores HTTPS_PROXY.
  const { EnvHttpProxyAgent, fetch } = await import("undici");
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: stallMs, bodyTimeout: stallMs });

  async function* verified(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    const hash = createHash("sha256");
    let size = 0;
    for await (const piece of body) {
      size += piece.length;
      if (size > expected.bytes) throw new Refusal("it is larger than it should be");
      hash.update(piece);
      onBytes(piece.length);
      yield piece;
    }
    if (hash.digest("hex") !== expected.sha256) throw new Error("its checksum is wrong");
  }

  try {
    const response = await fetch(url, { dispatcher, signal });
    if (!response.ok || !response.body) throw new Refusal(`the server answered ${response.status}`);
    await replaceFile(destination, verified(response.body));
  } finally {
    await dispatcher.destroy();
  }
}
