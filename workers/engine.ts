export { runTask as default } from "../src/daemon-server/workers/tasks.ts";
