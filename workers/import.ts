// The entry point of a thread that imports chat transcripts.
import { workerData } from "piscina";
import { SourceImporter, type SourceTask } from "../src/importing/chats/source-importer.ts";

const importer = new SourceImporter(workerData);

export default (task: SourceTask) => importer.importSource(task);
