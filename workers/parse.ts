// The entry point of a thread that parses and chunks files for the index.
export { parseInWorker as default } from "../src/indexing/text/parse-files.ts";
