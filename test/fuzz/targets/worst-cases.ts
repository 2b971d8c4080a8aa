// Fixed inputs on which a careless parser would take quadratic time. Only the watchdog's limits are checked here: the
// ordinary tests check the results.

import { clients } from "../../../src/agents/clients/index.ts";
import { TurnList } from "../../../src/agents/transcripts/turn-list.ts";
import { screenTurns } from "../../../src/importing/chats/screen-turns.ts";
import { extractLastingStatements } from "../../../src/importing/facts/statements.ts";
import { mergeNote } from "../../../src/text/merge/merge-note.ts";
import { parseNote } from "../../../src/text/notes/note.ts";
import { redact } from "../../../src/text/secrets/scan.ts";
import { checkConfigEdit, connectionIn } from "./configs.ts";

const repeatTo = (length, unit) => unit.repeat(length / unit.length);
const parse = (text) => parseNote(text, "a.md", { markers: true });

// These are built in parts, so that no scanner takes this file for a leak.
const noise = (length) => "q7Zk3Vb9Xw2Lm5Rt8Hd4".repeat(20).slice(0, length);
const [keyBegin, keyEnd] = ["BEGIN", "END"].map((edge) => `-----${edge} RSA PRIVATE KEY-----`);
const token = `"ghp_${noise(36)}"`;

const tokenPrefixes = ["sk-", "eyJ-", "xoxb-", "password=", "://a:", "a"];
const keyFragments = [
  keyBegin,
  `${keyBegin}a:${" ".repeat(50)}`,
  `${keyBegin}${noise(400)}${" ".repeat(300)}.a${keyEnd}`,
];
const secretContexts = [
  "key=",
  "password: '",
  "密码",
  `token ${noise(20)} `,
  "curl ",
  "Cookie: a=",
  "://a:@",
  "a.",
  "echo ",
];

const longSecretScan = (length) => (unit) => ({
  description: `a secret scan of ${length} characters of ${JSON.stringify(unit.slice(0, 60))}`,
  run: () => redact(repeatTo(length, unit) + token),
});

const longCommand = (unit) => ({
  description: `a chat's command with a long run of ${JSON.stringify(unit)}`,
  run() {
    const list = new TurnList();
    list.addToolCall(1, "Bash", { command: `make${unit.repeat(200_000)}all` });
    screenTurns(list.turns, { ignorePaths: [], allowedSecrets: [] });
  },
});

const longPrompt = (unit) => ({
  description: `the statements in a prompt with a long run of ${JSON.stringify(unit)}`,
  run: () => extractLastingStatements(`Always use pnpm. ${repeatTo(19_000, unit)}`),
});

const cases = [
  {
    description: "a JSON configuration with long runs of spaces and slashes, and a rule of many stars",
    run(folder) {
      const [config] = clients.find(({ name }) => name === "gemini").configFiles(connectionIn(folder));
      const allowed = JSON.stringify([`${"*".repeat(200)}x`]);
      const text = `{"tools":{"allowed":${allowed}},${" ".repeat(200_000)}"a":1 ${"/".repeat(200_000)}\n/**/\n}`;
      return checkConfigEdit({ config: { ...config, path: "long.json" }, text }, folder);
    },
  },
  {
    description: "a merge of a note with a long run of blank Windows lines",
    run() {
      const base = `a${"\r\n".repeat(200_000)}b\r\n`;
      mergeNote({ base, mine: `${base}c\r\n`, theirs: base }, "a.md");
    },
  },
  {
    description: "broken front matter that is nothing but blank lines",
    run: () => parse(`---\ntitle: Kept\nbroken: [${"\n".repeat(60_000)}---\nBody`),
  },
  {
    description: "front matter whose aliases multiply at each of 30 levels",
    run() {
      const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}, *k${n}]`);
      parse(`---\nk0: &k0 [a]\n${levels.join("\n")}\n---\nBody`);
    },
  },
  {
    description: "an item marker with values of a megabyte",
    run() {
      const fields = { files: `a${" ".repeat(1_000_000)}b, c`, confidence: `${"1".repeat(1_000_000)}x` };
      parse(`<!-- ams:item ${JSON.stringify(fields)} -->\nText.\n<!-- /ams:item -->`);
    },
  },
  {
    description: "a note with long runs of brackets, quote marks, hyphens and letters",
    run: () => parse(["[", "> ", "a-", "x"].map((unit) => repeatTo(80_000, unit)).join("\n\n")),
  },
  {
    description: "a private key with endless headers",
    run: () => redact(keyBegin + "token: ".repeat(200)),
  },
  ...["\n", "(", "; A=b "].map(longCommand),
  ...["always ", "no, ", "never use ", "```", "\n", " ", "以后"].map(longPrompt),
  ...[...tokenPrefixes, ...keyFragments].map(longSecretScan(1_000_000)),
  ...secretContexts.map(longSecretScan(200_000)),
];

export const worstCases = {
  count: cases.length,
  make(mutator, _folder, index) {
    mutator.notes.push(cases[index].description);
    return cases[index];
  },
  check: ({ run }, folder) => run(folder),
};
