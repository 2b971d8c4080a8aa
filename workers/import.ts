import { workerData } from "piscina";
import { SourceImporter, type SourceTask } from "../src/importing/chats/source-importer.ts";

const reader = new SourceImporter(workerData);

export default (task: SourceTask) => reader.importSource(task);
