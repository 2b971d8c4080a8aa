import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { filesUnder } from "../support/sandbox.ts";
import { subjects } from "./journal.ts";

const countOf = (text, part) => text.split(part).length - 1;
const textsOf = ({ root }) =>
  Object.entries(filesUnder(root)).map(([path, bytes]) => [path, Buffer.from(bytes, "latin1").toString()]);

/** Where each kind of write belongs, in the user's folder. */
const homes = { note: "notes/", version: "diaries/", session: "sessions/", fact: "facts-", turn: "history/" };
export const kindsOfWrite = Object.keys(homes);

// Each verdict lists its complaints, with the daemon stopped and the machines in sync.

export function everyWriteIsThereOnce({ machines, journal: { writes } }) {
  const isReplaced = (write) => write.path && writes.findLast(({ path }) => path === write.path) !== write;
  return machines.flatMap((machine) => {
    const texts = textsOf(machine);
    const textUnder = (start) =>
      texts.flatMap(([path, text]) => (path.startsWith(`users/dev/memory/${start}`) ? text : [])).join("\n");
    const stored = Object.fromEntries(Object.entries(homes).map(([kind, start]) => [kind, textUnder(start)]));
    const candidates = textUnder("proposals/candidates/");
    const isStored = ({ kind, text }) => stored[kind].includes(text);
    // A version may give way only to a later one.
    const hasHeir = (write) =>
      isReplaced(write) &&
      writes.slice(writes.indexOf(write) + 1).some((one) => one.path === write.path && isStored(one));
    return writes.flatMap((write) => {
      const { kind, mark, text, isAcknowledged, copiesAllowed = 1, candidate } = write;
      if (kind === "turn" && write.machine !== machine) return []; // History is not synced
      if (candidate && !candidates.includes(text)) return `${machine.name}: the candidate ${mark} is lost`;
      const copies = countOf(stored[kind], text);
      const isRight = copies <= copiesAllowed && (copies > 0 || !isAcknowledged || hasHeir(write));
      return isRight ? [] : `${machine.name}: the ${kind} ${mark} is there ${copies} times`;
    });
  });
}

export function noFileIsHalfWritten({ machines, remote }) {
  const torn = machines.flatMap((machine) =>
    textsOf(machine).flatMap(([path, text]) => (isWhole(path, text) ? [] : `${machine.name}: ${path} is not whole`)),
  );
  const damaged = [remote, ...machines.map(({ root }) => root)].flatMap((folder) => {
    const { status, stderr } = spawnSync("git", ["-C", folder, "fsck", "--no-dangling"], { encoding: "utf8" });
    return status === 0 ? [] : `git fsck fails in ${folder}: ${stderr}`;
  });
  return [...torn, ...damaged];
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
  const living = () => machines.flatMap(({ roll }) => roll.living());
  for (let look = 0; look < 50 && living().length > 0; look++) await sleep(100);
  return living().map(({ pid, command }) => `${pid} is still running: ${command}`);
}

/** By the product's own answers. The rebuilt index has nothing of the old one, not even its cached vectors. */
export async function theIndexEqualsARebuiltOne({ machines }) {
  const complaints = [];
  for (const machine of machines) {
    const kept = await answersOf(machine);
    for (const folder of ["index", "cache"]) rmSync(join(machine.home, folder), { recursive: true, force: true });
    const rebuilt = await answersOf(machine);
    for (const [question, answer] of Object.entries(kept)) {
      if (isDeepStrictEqual(answer, rebuilt[question])) continue;
      complaints.push(`${machine.name}: ${question} ${firstDifference(answer, rebuilt[question])}`);
    }
  }
  return complaints;
}

async function answersOf(machine) {
  const { documents, chunks, tokens, pending_vectors, skipped } = await machine.must("index");
  const answers = { index: [{ documents, chunks, tokens, pending_vectors, skipped }] };
  answers.recent = (await machine.run("recent", { limit: 100 })).results;
  for (const query of subjects)
    answers[`search ${query}`] = (await machine.run("search", { query, limit: 50 })).results;
  return answers;
}

function firstDifference(kept, rebuilt) {
  const at = [...kept, undefined].findIndex((entry, place) => !isDeepStrictEqual(entry, rebuilt[place]));
  return `gives ${JSON.stringify(kept[at])}, and after a rebuild ${JSON.stringify(rebuilt[at])}`;
}

/** Those that a fault can explain. Any other code would blame the caller, or the other machine. */
const fittingCodes = [
  "STORAGE_FAILED",
  "BUSY",
  "SYNC_FAILED",
  "MODEL_UNAVAILABLE",
  "DAEMON_UNAVAILABLE",
  "INTERRUPTED",
];

export function everyErrorIsClear({ journal }) {
  const unclear = journal.errors.filter(({ code, message, fix }) => !(fittingCodes.includes(code) && message && fix));
  return [...new Set(unclear.map(({ operation, code, message }) => `${operation}: ${code}: ${message}`))];
}

export const verdicts = {
  noProcessIsLeftOver,
  everyWriteIsThereOnce,
  noFileIsHalfWritten,
  everyErrorIsClear,
  theIndexEqualsARebuiltOne,
};
