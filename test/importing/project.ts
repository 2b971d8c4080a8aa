import { codeRepository, git } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

/** A code repository that holds `files`, with a sandbox for its memory. */
export class Project {
  constructor(files = {}, box = new Sandbox(), folder = codeRepository("shop")) {
    Object.assign(this, { box, folder });
    this.write(files);
  }

  write(files) {
    this.box.write(files, this.folder);
  }

  commit(...message) {
    git(this.folder, "add", "--all");
    git(this.folder, "commit", "--allow-empty", ...message);
  }

  run(name, input = {}) {
    return this.box.run(name, input, { cwd: this.folder });
  }

  async import(input = {}) {
    return (await this.run("docsImport", input)).imported.map(({ path }) => path).sort();
  }

  async search(query) {
    return (await this.run("search", { query })).results;
  }

  async queue() {
    return (await this.run("review")).candidates;
  }

  /** Every file of the memory repository, as one text. */
  get stored() {
    return JSON.stringify(filesUnder(this.box.root));
  }
}

export const decisionRecord = (title, decision, status = "Accepted") =>
  `# ${title}\n\nDate: 2025-03-04\n\n## Status\n\n${status}\n\n## Context\n\nWe must choose.\n\n## Decision\n\n${decision}\n`;
