import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/platform/fs/paths.ts";

/** The folders of src/. Each imports only from those before it. */
const layers = `
  platform text config daemon-client embedding store operations indexing transactions models usage drift search
  browse knowledge undo agents sync backup review notes importing handoffs feedback curation reflection
  daemon-commands skills context-packs hooks forget users repositories projects doctor setup workstreams team
  mcp-proxy bench registry web daemon-server cli
`.match(/\S+/g);
const maxFilesPerFolder = 25;

const filesIn = (folder) =>
  readdirSync(packagePath(folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => posix.relative(packagePath(), posix.join(entry.parentPath, entry.name)));

/** What each source file imports, types and lazy imports included. */
const imports = new Map(
  filesIn("src")
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => {
      const found = readFileSync(packagePath(file), "utf8").matchAll(/(?:from |import\(\s*)"(\.[^"]+\.tsx?)"/g);
      return [file, Array.from(found, ([, specifier]) => posix.join(posix.dirname(file), specifier))];
    }),
);

test("every folder in src/ is a known layer", () => {
  expect(readdirSync(packagePath("src")).sort()).toEqual(layers.toSorted());
});

test("no file imports from a later layer, or from outside src/", () => {
  const layerOf = (file) => (file.startsWith("src/") ? layers.indexOf(file.split("/")[1]) : Infinity);
  const upward = [...imports].flatMap(([file, targets]) =>
    targets.filter((target) => layerOf(target) > layerOf(file)).map((target) => `${file} -> ${target}`),
  );
  expect(upward).toEqual([]);
});

test("no file imports itself through other files", () => {
  const cycles = [];
  const visited = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" -> "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
  };
  for (const file of imports.keys()) visit(file, []);
  expect(cycles).toEqual([]);
});

test(`no folder of code holds over ${maxFilesPerFolder} files`, () => {
  const counts = new Map();
  for (const file of ["src", "test", "bench"].flatMap(filesIn).filter((name) => /\.tsx?$/.test(name)))
    counts.set(posix.dirname(file), (counts.get(posix.dirname(file)) ?? 0) + 1);
  expect([...counts].filter(([, count]) => count > maxFilesPerFolder)).toEqual([]);
});
