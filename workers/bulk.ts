// The entry point of the daemon's child process, which runs one large job at low priority.
import { awaitBulkJob } from "../src/daemon-server/workers/bulk-process.ts";

awaitBulkJob();
