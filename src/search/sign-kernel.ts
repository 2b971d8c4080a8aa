import { readFileSync } from "node:fs";
import { packagePath } from "../platform/fs/paths.ts";

/** What `sign-scan.wat` exports. */
export interface Kernel {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  scan(tables: number, tablesEnd: number, signs: number, signsEnd: number, scores: number): void;
}

declare const WebAssembly: {
  validate(bytes: Uint8Array): boolean;
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Kernel };
  Memory: new (pages: { initial: number }) => Kernel["memory"];
};

export const rowsPerBlock = 16;
let compiled: object | false | undefined;

export function createKernel(): Kernel {
  if (compiled === undefined) {
    const bytes = readFileSync(packagePath("dist", "sign-scan.wasm"));
    compiled = WebAssembly.validate(bytes) && new WebAssembly.Module(bytes);
  }
  return compiled ? new WebAssembly.Instance(compiled).exports : plainKernel();
}

/** The same sums, for a processor without SIMD, such as a virtual machine's default one. */
export function plainKernel(): Kernel {
  const memory = new WebAssembly.Memory({ initial: 1 });
  return {
    memory,
    scan(tables, tablesEnd, signs, signsEnd, scores) {
      const [bytes, sums] = [new Uint8Array(memory.buffer), new Uint16Array(memory.buffer, scores)];
      const bytesPerRow = (tablesEnd - tables) / 32;
      for (let row = 0; row < (signsEnd - signs) / bytesPerRow; row++) {
        const lane = row % rowsPerBlock;
        let [at, total] = [signs + (row - lane) * bytesPerRow + lane, 0];
        for (let table = tables; table < tablesEnd; table += 32, at += rowsPerBlock) {
          const byte = bytes[at] ?? 0;
          total += (bytes[table + (byte & 15)] ?? 0) + (bytes[table + 16 + (byte >>> 4)] ?? 0);
        }
        sums[row] = total;
      }
    },
  };
}
