// What must hold after faults. Each invariant returns its violations, and is checked with the daemon stopped and the
// machines in sync.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { filesUnder } from "../support/sandbox.ts";
import { subjects } from "./journal.ts";

const countOf = (text, part) => text.split(part).length - 1;
const readFiles = ({ root }) =>
  Object.entries(filesUnder(root)).map(([path, bytes]) => [path, Buffer.from(bytes, "latin1").toString()]);

/** Where each kind of write belongs, in the user's folder. */
const folderOfKind = { note: "notes/", version: "diaries/", session: "sessions/", fact: "facts-", turn: "history/" };
export const writeKinds = Object.keys(folderOfKind);

function everyWriteIsThereOnce({ machines, journal: { writes } }) {
  const isReplaced = (write) => write.path && writes.findLast(({ path }) => path === write.path) !== write;
  return machines.flatMap((machine) => {
    const texts = readFiles(machine);
    const textUnder = (start) =>
      texts.flatMap(([path, text]) => (path.startsWith(`users/dev/memory/${start}`) ? text : [])).join("\n");
    const stored = Object.fromEntries(Object.entries(folderOfKind).map(([kind, start]) => [kind, textUnder(start)]));
    const candidates = textUnder("proposals/candidates/");
    const isStored = ({ kind, text }) => stored[kind].includes(text);
    // A version of a note may be missing only if a later version is stored.
    const hasLaterVersion = (write) =>
      isReplaced(write) &&
      writes.slice(writes.indexOf(write) + 1).some((other) => other.path === write.path && isStored(other));
    return writes.flatMap((write) => {
      const { kind, mark, text, isAcknowledged, copiesAllowed = 1, candidate } = write;
      if (kind === "turn" && write.machine !== machine) return []; // History is not synced
      if (candidate && !candidates.includes(text)) return `${machine.name}: the candidate ${mark} is lost`;
      const copies = countOf(stored[kind], text);
      const isRight = copies <= copiesAllowed && (copies > 0 || !isAcknowledged || hasLaterVersion(write));
      return isRight ? [] : `${machine.name}: the ${kind} ${mark} is there ${copies} times`;
    });
  });
}

function noFileIsHalfWritten({ machines, remote }) {
  const partial = machines.flatMap((machine) =>
    readFiles(machine).flatMap(([path, text]) => (isWhole(path, text) ? [] : `${machine.name}: ${path} is not whole`)),
  );
  const damaged = [remote, ...machines.map(({ root }) => root)].flatMap((folder) => {
    const { status, stderr } = spawnSync("git", ["-C", folder, "fsck", "--no-dangling"], { encoding: "utf8" });
    return status === 0 ? [] : `git fsck fails in ${folder}: ${stderr}`;
  });
  return [...partial, ...damaged];
}

function isWhole(path, text) {
  if (path.endsWith(".tmp")) return false;
  if (path.endsWith(".jsonl")) return text.split("\n").filter(Boolean).every(isJson);
  if (path.endsWith(".json")) return isJson(text);
  // The summary of a chat quotes only the start of a long turn.
  const isSummary = path.includes("/sessions/") && text.includes("session_id");
  const body = path.includes("/history/") ? text.replace(/^---\n.*?\n---\n/s, "") : text;
  const count = (pattern) => body.match(pattern)?.length ?? 0;
  return (
    text.endsWith("\n") &&
    countOf(text, "<!-- ams:item") === countOf(text, "<!-- /ams:item") &&
    (isSummary || count(/zq\d+xbegin/g) === count(/zq\d+xend/g))
  );
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export async function noProcessIsLeftOver({ machines }) {
  const running = () => machines.flatMap(({ processes }) => processes.running());
  for (let poll = 0; poll < 50 && running().length > 0; poll++) await sleep(100);
  return running().map(({ pid, command }) => `${pid} is still running: ${command}`);
}

/** Compares the answers of the two indexes. The rebuild shares nothing with the old index, not even cached vectors. */
async function theIndexEqualsARebuiltOne({ machines }) {
  const violations = [];
  for (const machine of machines) {
    const incremental = await collectAnswers(machine);
    for (const folder of ["index", "cache"]) rmSync(join(machine.home, folder), { recursive: true, force: true });
    const rebuilt = await collectAnswers(machine);
    for (const [question, answer] of Object.entries(incremental)) {
      if (isDeepStrictEqual(answer, rebuilt[question])) continue;
      violations.push(`${machine.name}: ${question} ${firstDifference(answer, rebuilt[question])}`);
    }
  }
  return violations;
}

async function collectAnswers(machine) {
  const { documents, chunks, tokens, pending_vectors, skipped } = await machine.mustRun("index");
  const answers = { index: [{ documents, chunks, tokens, pending_vectors, skipped }] };
  answers.recent = (await machine.run("recent", { limit: 100 })).results;
  for (const query of subjects)
    answers[`search ${query}`] = (await machine.run("search", { query, limit: 50 })).results;
  return answers;
}

function firstDifference(incremental, rebuilt) {
  const at = [...incremental, undefined].findIndex((entry, position) => !isDeepStrictEqual(entry, rebuilt[position]));
  return `gives ${JSON.stringify(incremental[at])}, and after a rebuild ${JSON.stringify(rebuilt[at])}`;
}

/** The error codes that a fault can explain. Any other code would wrongly blame the caller or the other machine. */
const expectedCodes = [
  "STORAGE_FAILED",
  "BUSY",
  "SYNC_FAILED",
  "MODEL_UNAVAILABLE",
  "DAEMON_UNAVAILABLE",
  "INTERRUPTED",
];

function everyErrorIsClear({ journal }) {
  const unclear = journal.errors.filter(({ code, message, fix }) => !(expectedCodes.includes(code) && message && fix));
  return [...new Set(unclear.map(({ operation, code, message }) => `${operation}: ${code}: ${message}`))];
}

export const invariants = {
  noProcessIsLeftOver,
  everyWriteIsThereOnce,
  noFileIsHalfWritten,
  everyErrorIsClear,
  theIndexEqualsARebuiltOne,
};
