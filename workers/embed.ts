// The entry point of a thread that embeds chunks.
export { embedPassages as default } from "../src/indexing/vectors/embed-passages.ts";
