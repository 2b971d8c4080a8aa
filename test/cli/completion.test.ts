import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { parseCommandLine } from "../../src/cli/arguments/parse.ts";
import { packagePath, quoteForShell } from "../../src/platform/fs/paths.ts";

test.each([
  ["se", "search session setup"],
  ["pat", "patrol"],
  ["doc", "docs doctor"],
  ["repo a", "add attach"],
  ["patrol sources ", "list add remove"],
  ["--repo search dae", "daemon"],
  ["help daemon st", "start status stop"],
  ["search a --mode ", "hybrid keyword vector"],
  ["search a --mode=k", "--mode=keyword"],
  ["search a --limit ", ""],
  ["search a --re", "--rerank --repo"],
  ["setup --no", "--no-hooks --no-import"],
  ["setup --agent c", "claude codex cursor"],
  ["history import --agent d", "dsh"],
  ["review --d", "--due"],
  ["approve ", ""],
  ["approve --agent me 12ab ", "approve edit skip never"],
  ["project search --expl", "--explain"],
  ["run ge", "gemini"],
  ["completion ", "bash zsh fish"],
  ["search -- --m", ""],
])("`ams %s` completes to: %s", async (line, expected) => {
  const { info } = await parseCommandLine(["completion", "bash", "--", ...line.split(" ")]);
  const words = info.completion.split("\n").map((row) => row.split("\t")[0]);
  expect(words.sort()).toEqual(expected.split(" ").sort());
});

const bin = mkdtempSync(join(tmpdir(), "bin-"));
const ams = [process.execPath, packagePath("dist", "ams.cjs")].map(quoteForShell).join(" ");
writeFileSync(join(bin, "ams"), `#!/bin/sh\nexec ${ams} "$@"\n`, { mode: 0o755 });

const lacks = (shell) => process.platform === "win32" || spawnSync(shell, ["-c", "true"]).status !== 0;

function linesFrom(shell, script) {
  const env = { ...process.env, PATH: bin + delimiter + process.env.PATH };
  const { stdout, stderr } = spawnSync(shell, ["-c", script], { env, encoding: "utf8" });
  expect(stderr).toBe("");
  return stdout.trim().split("\n");
}

test.skipIf(lacks("bash"))("bash takes the candidates", () => {
  const script = `eval "$(ams completion bash)"
    for COMP_LINE in "ams repo a" "ams search a --mode=k" "ams models "; do
      COMP_POINT=\${#COMP_LINE}; _ams; echo "\${COMPREPLY[*]}"
    done`;
  expect(linesFrom("bash", script)).toEqual(["add attach", "keyword", "list pull use"]);
});

test.skipIf(lacks("zsh"))("zsh takes the candidates", () => {
  const script = `compdef() {}; _describe() { print -l "\${(@P)2}" }; eval "$(ams completion zsh)"
    words=(ams repo at) CURRENT=3 PREFIX=at; _ams`;
  expect(linesFrom("zsh", script)).toEqual([expect.stringMatching(/^attach:Search another/)]);
});

test.skipIf(lacks("fish"))("fish takes the candidates", () => {
  const script = "ams completion fish | source; complete -C 'ams repo at'; complete -C 'ams search a --mode k'";
  expect(linesFrom("fish", script)).toEqual([expect.stringMatching(/^attach\tSearch another/), "keyword"]);
});
