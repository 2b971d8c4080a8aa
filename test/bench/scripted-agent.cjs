// A fake agent that trusts its memory: it answers with the first "use X" that it reads, or else with the prompt's
// guess.
const { readFileSync, writeFileSync } = require("node:fs");

const prompt = readFileSync(0, "utf8");
const [, memory = ""] = /<ams-context>(.*)<\/ams-context>/s.exec(prompt) ?? [];
const [, correction] = /The check printed:\s+expected (\w+)/.exec(prompt) ?? [];
const [, remembered] = /\buse (\w+)/.exec(memory) ?? [];
const [, guess] = /Guess: (\w+)/.exec(prompt) ?? [];

writeFileSync("answer.txt", `${correction ?? remembered ?? guess}\n`);
console.log(JSON.stringify({ type: "result", usage: { input_tokens: prompt.length, output_tokens: 7 } }));
