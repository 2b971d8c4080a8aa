import { cpSync, readFileSync, rmSync } from "node:fs";
import { filesUnder } from "../../../src/agents/transcripts/listing.ts";
import { packagePath } from "../../../src/platform/fs/paths.ts";
import { connect } from "../../../src/platform/sqlite/connection.ts";
import { newHome } from "./fixtures.ts";

/** A home with what a real client wrote for test/clients/chats.record.ts. It becomes this process's, as it holds the user's commands. */
export function recordedHome(name: string): string {
  const home = newHome();
  cpSync(packagePath("test", "fixtures", "recorded", name), home, { recursive: true });
  for (const dump of filesUnder(home, /\.db\.sql$/, 4, () => {})) {
    const db = connect(dump.replace(/\.sql$/, ""));
    db.exec(`PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF; ${readFileSync(dump, "utf8")}`).close();
    rmSync(dump);
  }
  process.env.HOME = home;
  return home;
}

export const markedLines = ({ turns }) =>
  turns.map(({ kind, text, rewound }) => `${rewound ? "(rewound) " : ""}${kind}: ${text}`);
