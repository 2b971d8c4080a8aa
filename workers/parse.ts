export { parseInWorker as default } from "../src/indexing/text/parse-files.ts";
