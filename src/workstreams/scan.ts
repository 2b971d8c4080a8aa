import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../platform/paths.ts";

const markers = [
  ...[".git", ".ams/config.json", "Cargo.toml", "package.json", "go.mod", "pyproject.toml"],
  ...["pom.xml", "build.gradle", "Gemfile", "composer.json", "CMakeLists.txt"],
];
const passedOver = /^(\..*|node_modules|vendor|target|dist|build|out|venv|__pycache__)$/;
const maxFolders = 500;

/** The folders directly in `parent` that look like projects. Links are not followed. */
export function scanForProjects(parent: string): string[] {
  return readdirSync(parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !passedOver.test(entry.name))
    .slice(0, maxFolders)
    .map(({ name }) => join(realPath(parent), name))
    .filter((folder) => markers.some((marker) => existsSync(join(folder, marker))));
}
