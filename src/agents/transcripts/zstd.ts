import { Decompress } from "fzstd";

/** Each block unpacks to 128 KB at most, so small steps keep memory bounded. */
const stepBytes = 4096;
/** As in zstd itself. One damaged byte can ask for 2 GB, all of which is then copied after each block. */
const maxWindowMegabytes = 128;

/** fzstd has no option for this. It sets the window aside untouched, and first uses it after giving out a block. */
const windowBytesOf = (stream: Decompress) => (stream as unknown as { s?: { w?: Uint8Array } }).s?.w?.length ?? 0;

/** The content of every frame, up to a torn or damaged one. Node 20 has no zstd, and Node 22's stops after the first frame. */
export function* inflated(chunks: Iterable<Buffer>, skip: (reason: string) => void): Generator<Buffer> {
  const ready: Buffer[] = [];
  const isGreedy = (): boolean => windowBytesOf(stream) > maxWindowMegabytes * 2 ** 20;
  const stream = new Decompress((data) => {
    if (isGreedy()) throw new RangeError();
    ready.push(Buffer.from(data));
  });
  function push(bytes: Uint8Array, isLast: boolean): boolean {
    try {
      stream.push(bytes, isLast);
      return true;
    } catch {
      if (isGreedy()) skip(`a zstd frame's window is over the limit of ${maxWindowMegabytes} MB`);
      else skip(isLast ? "its last zstd frame is cut short" : "a zstd frame is damaged, and the rest cannot be read");
      return false;
    }
  }
  for (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += stepBytes) {
      const isSound = push(new Uint8Array(chunk.subarray(start, start + stepBytes)), false);
      yield* ready.splice(0);
      if (!isSound) return;
    }
  }
  push(new Uint8Array(0), true);
  yield* ready;
}
