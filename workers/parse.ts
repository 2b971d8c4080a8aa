export { parseInWorker as default } from "../src/indexing/parse-files.ts";
