export { embedPassages as default } from "../src/indexing/vectors/embed-passages.ts";
