import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { findFiles } from "../../src/agents/transcripts/sources.ts";
import { openReadOnly } from "../../src/platform/sqlite/connection.ts";

// Turns what a client wrote into a small fixture: every record stays, without local paths and the vendor's own texts.

/** Fields that hold system prompts, tool schemas or descriptions of the machine. */
const omittedFields = new Set([
  "tools",
  "systemPrompt",
  "shape",
  "params",
  "rendered",
  "activeToolNames",
  "base_instructions",
  "rate_limits",
  "thread_settings",
  "permission_profile",
  "file_system_sandbox_policy",
  "collaboration_mode",
  "resultDisplay",
  "usage",
]);
const maxTextLength = 480;
const tables = ["session", "message", "part", "session_v2", "session_message", "session_part", "kv"];

const closingTagOf = (text: string) => /<\/[\w-]+>$/.exec(text.trimEnd())?.[0] ?? "";

function shortenField(this: { type?: string }, key: string, value) {
  if (omittedFields.has(key) || (this.type === "world_state" && key === "payload")) return undefined;
  if (this.type === "api-request-blob" && key === "message") return { role: value.role, content: "[left out]" };
  if (key === "attachment" && value.type !== "queued_command") return { type: value.type };
  return typeof value === "string" && value.length > maxTextLength
    ? `${value.slice(0, 90)} [left out]${closingTagOf(value)}`
    : value;
}

const shortJson = (json: string) => JSON.stringify(JSON.parse(json), shortenField);

/** A database is saved as SQL, so that a change to the fixture can be reviewed. */
function dumpDatabase(path: string): string {
  const db = openReadOnly(path, 5000);
  const cell = (value) =>
    typeof value === "string"
      ? `'${(value.startsWith("{") ? shortJson(value) : value).replaceAll("'", "''")}'`
      : `${value}`;
  const lines = db
    .prepare("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
    .all()
    .filter(({ name }) => tables.includes(name))
    .flatMap(({ name, sql }) => {
      const rows = db
        .prepare(`SELECT * FROM ${name} ${name === "kv" ? "WHERE key LIKE 'migration%'" : ""}`)
        .raw()
        .all();
      return [`${sql.replace(/\s+/g, " ")};`, ...rows.map((row) => `INSERT INTO ${name} VALUES (${row.map(cell)});`)];
    });
  db.close();
  return lines.join("\n");
}

/** Copies the files of `home` whose paths match. In the copies, the home folder is `/home/dev`. */
export function saveFixture(home: string, pathPattern: RegExp, target: string): void {
  const slugOf = (path: string) => path.replace(/[^a-z\d]/gi, "-");
  const anonymise = (text: string) =>
    text.replaceAll(home, "/home/dev").replaceAll(home.slice(1), "home/dev").replaceAll(slugOf(home), "-home-dev");
  for (const path of findFiles(home, /./, 8).filter((path) => pathPattern.test(relative(home, path)))) {
    const isDatabase = path.endsWith(".db");
    let text = anonymise(isDatabase ? dumpDatabase(path) : readFileSync(path, "utf8")).trimEnd();
    if (path.endsWith(".jsonl")) text = text.split("\n").map(shortJson).join("\n");
    const copy = join(target, anonymise(relative(home, path)) + (isDatabase ? ".sql" : ""));
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, `${text}\n`);
  }
}
