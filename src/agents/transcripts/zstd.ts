// Decompresses with fzstd, since Node 20 has no zstd, and Node 22's stops after the first frame.
import { Decompress } from "fzstd";

/** Each block unpacks to 128 KB at most, so small steps keep memory bounded. */
const stepBytes = 4096;
/** zstd itself has this limit. One damaged byte can ask for a 2 GB window, which is then copied after each block. */
const maxWindowMegabytes = 128;

/** fzstd has no option for a limit. It allocates the window untouched, and first uses it after it has emitted a block. */
const windowBytes = (stream: Decompress) => (stream as unknown as { s?: { w?: Uint8Array } }).s?.w?.length ?? 0;

/** Yields the content of every frame, up to the first frame that is cut short or damaged. */
export function* decompressZstd(chunks: Iterable<Buffer>, onSkip?: (reason: string) => void): Generator<Buffer> {
  const output: Buffer[] = [];
  const isWindowTooLarge = (): boolean => windowBytes(stream) > maxWindowMegabytes * 2 ** 20;
  const stream = new Decompress((data) => {
    if (isWindowTooLarge()) throw new RangeError();
    output.push(Buffer.from(data));
  });
  function tryPush(bytes: Uint8Array, isLast: boolean): boolean {
    try {
      stream.push(bytes, isLast);
      return true;
    } catch {
      if (isWindowTooLarge()) onSkip?.(`a zstd frame's window is over the limit of ${maxWindowMegabytes} MB`);
      else if (isLast) onSkip?.("its last zstd frame is cut short");
      else onSkip?.("a zstd frame is damaged, and the rest cannot be read");
      return false;
    }
  }
  for (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += stepBytes) {
      const isIntact = tryPush(new Uint8Array(chunk.subarray(start, start + stepBytes)), false);
      yield* output.splice(0);
      if (!isIntact) return;
    }
  }
  tryPush(new Uint8Array(0), true);
  yield* output;
}
