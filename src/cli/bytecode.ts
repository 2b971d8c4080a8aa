import { readFileSync } from "node:fs";
import { Script } from "node:vm";

// Compiling is a third of a short command's time, and Node 20 has no compile cache. So the build saves
// V8's bytecode for the CLI's bundle. Any other Node finds no file of its own, and compiles as usual.

export function bytecodeFileOf(bundle: string): string {
  return `${bundle}.${process.version}-${process.platform}-${process.arch}.bytecode`;
}

/** Running the script gives a function of `require` and the bundle's path. */
export function compileBundle(bundle: string, cachedData?: Buffer): Script {
  // The build leaves only ASCII. Joined as bytes and read as Latin-1, it is neither decoded nor copied to the heap.
  const parts = [Buffer.from("(function (require, __filename) {"), readFileSync(bundle), Buffer.from("\n})")];
  return new Script(Buffer.concat(parts).toString("latin1"), { filename: bundle, cachedData });
}
