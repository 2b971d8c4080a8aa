// The entry point of the daemon's threads, which run its operations.
export { runTask as default } from "../src/daemon-server/workers/tasks.ts";
