import assert from "node:assert/strict";
import { compileFolder } from "../../../src/embedding/compile/bert.ts";
import { tinyBert } from "../../support/tiny-bert.ts";
import { put } from "../../support/transcripts.ts";
import { unlessRefused } from "../assertions.ts";
import { expandDeepNesting } from "../mutator.ts";

const { "config.json": config, "model.safetensors": whole } = tinyBert({ width: 8 });
const dataStart = 8 + Number(whole.readBigUInt64LE());
const header = whole.toString("utf8", 8, dataStart);
const grammar = {
  words: ["9", "1,", "-", "e9", "F16", "null", '"t%d":{},'],
  pairs: ["[ ]", '{"a": }'].map((pair) => pair.split(" ")),
};

function withHeader(json) {
  const length = Buffer.from(BigUint64Array.of(BigInt(Buffer.byteLength(json))).buffer);
  return Buffer.concat([length, Buffer.from(json), whole.subarray(dataStart)]);
}

export const safetensors = {
  make: (mutator) =>
    mutator.pick([
      () => withHeader(expandDeepNesting(JSON.stringify(mutator.data(JSON.parse(header), grammar)))),
      () => withHeader(expandDeepNesting(JSON.stringify(mutator.data(JSON.parse(header), grammar)))),
      () => withHeader(mutator.text(header, grammar)),
      () => mutator.bytes(whole),
    ])(),
  check(bytes, folder) {
    put(folder, "config.json", config);
    put(folder, "model.safetensors", bytes);
    const graph = unlessRefused(() => compileFolder(folder, "encoder"), ["Error", "SyntaxError"]);
    assert.ok(!graph || graph.length < 4 * whole.length, "a graph is no larger than its weights allow");
  },
};
