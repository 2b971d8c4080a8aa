export { runTask as default } from "../src/server/workers/tasks.ts";
