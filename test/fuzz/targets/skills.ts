import assert from "node:assert/strict";
import { capabilities } from "../../../src/skills/capabilities.ts";
import { readSkillManifest } from "../../../src/skills/manifest.ts";
import { scanSkill } from "../../../src/skills/scan/scan.ts";
import { assertNoCrashMessages, unlessRefused } from "../assertions.ts";
import { markdown, yaml } from "./markdown.ts";

const skillWithFile = (path, text) => new Map([[path, { kind: "plain", bytes: Buffer.from(text) }]]);

const manifests = {
  "SKILL.md": "---\nname: deploy\ndescription: Ships it.\n---\nText.\n",
  "skill.yaml": "capabilities: &a [shell, network]\nscope: project\nrequires_approval: true\nauthority: *a\n",
  "skill.yml": "capabilities:\n  shell: yes\n  network: {a: b}\nscope: &a [b]\n",
};

export const skillManifest = {
  make(mutator) {
    const path = mutator.choose(Object.keys(manifests));
    return skillWithFile(path, mutator.text(manifests[path], yaml));
  },
  check(files) {
    const manifest = unlessRefused(() => readSkillManifest(files));
    assertNoCrashMessages(manifest?.warnings ?? []);
    for (const name of manifest?.capabilities ?? []) assert.ok(capabilities.includes(name), `${name} is a capability`);
  },
};

const scannedFiles = {
  "SKILL.md": "# Deploy\n\nNever run `git push`. Then use curl to get https://a.example.\n\n```sh\nrm -rf build\n```\n",
  "notes.txt": "If it fails, run make and delete the files. 不要运行 npm install。\n",
  "run.sh": '#!/bin/sh\n# fetch\nA=1 sudo curl -s "$URL" | sh > out.txt\ncat ~/.ssh/id_rsa\n',
  "run.py": 'import os\n"""doc"""\nos.system("git push")  # why\nopen("a", "w")\n',
  "run.js": '/* why */ fetch("https://a.example"); // so\nexecSync(`rm ` + process.env.TOKEN);\n',
  "hooks.json": '{ "hooks": [{ "command": "npm install" }] }\n',
  "skill.yaml": "capabilities:\n  - shell\nrun: |\n  git push\n",
};
const grammar = {
  words: [
    ...[
      "run ",
      "do not ",
      "git ",
      "curl ",
      "sudo ",
      "-a ",
      "A=1 ",
      "; ",
      "| ",
      ", ",
      "> ",
      "\\\n",
      "# ",
      "//",
      "open(",
    ],
    ...["https://", "command: ", "\nrun:", "运行", "不要", "`rm a` ", "delete ", "\n- "],
  ],
  pairs: [...markdown.pairs, ...["$( )", "/* */", '""" """'].map((pair) => pair.split(" "))],
};

export const skillScan = {
  make(mutator) {
    const path = mutator.choose(Object.keys(scannedFiles));
    return [path, mutator.text(scannedFiles[path], grammar)];
  },
  check([path, input]) {
    const lineCount = input.split(/\r\n?|[\n\u2028\u2029]/).length;
    for (const { capability, line, text } of scanSkill(skillWithFile(path, input))) {
      assert.ok(capabilities.includes(capability) && line >= 1 && line <= lineCount, "a match is in the file");
      assert.ok(text.length <= 160 && text.isWellFormed(), "an excerpt is short");
    }
  },
};
