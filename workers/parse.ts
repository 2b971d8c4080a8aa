export { parseFiles as default } from "../src/indexing/parse-files.ts";
