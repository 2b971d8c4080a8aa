import { awaitBulkJob } from "../src/server/workers/bulk-process.ts";

awaitBulkJob();
