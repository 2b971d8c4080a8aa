export { embedPassages as default } from "../src/indexing/embed-passages.ts";
