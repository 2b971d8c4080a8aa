import { awaitBulkJob } from "../src/daemon-server/workers/bulk-process.ts";

awaitBulkJob();
