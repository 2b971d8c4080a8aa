import { posix } from "node:path";
import type { Project } from "../../config/projects/projects.ts";
import { groupBy } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { slugify } from "../../store/records/sessions.ts";
import { setFrontMatterFields } from "../../text/markdown/edit.ts";
import { escapeMarkers } from "../../text/markdown/markers.ts";
import { screen } from "../../text/secrets/screen.ts";

export interface Summary {
  /** Of the document, in its project. */
  readonly path: string;
  readonly hash: string;
  readonly date: string;
  readonly status?: string;
  readonly body: string;
}

export const keyOfDocument = (path: string) => fingerprint(path.normalize("NFC")).slice(0, 10);
const folderOf = (project: string) => `sessions/documents/${project}`;

/** Which document a summary is of. */
export interface DocumentId {
  readonly project: string;
  readonly key: string;
}

/** Undefined for any other file. */
export function parseSummaryPath(file: string): DocumentId | undefined {
  const [, project, key] = /\/sessions\/documents\/([^/]+)\/[^/]*-(\w+)-\w+\.md$/.exec(file) ?? [];
  return project && key ? { project, key } : undefined;
}

/** A project's summaries. Each is named by its document's path and content, so no two machines write rival versions of one file. */
export class SummaryStore {
  readonly #files: Map<string | undefined, string[]>;

  constructor(
    private readonly store: MemoryStore,
    private readonly project: Project | undefined,
  ) {
    const folders = project?.records.map(({ id }) => store.userPath(folderOf(id))) ?? [];
    const files = folders.flatMap((folder) => store.list(folder).map((name) => `${folder}/${name}`));
    this.#files = groupBy(files, (file) => /-(\w+)-\w+\.md$/.exec(file)?.[1]);
  }

  /** In the repository. There are several only after a sync. */
  filesOf(path: string): string[] {
    return this.#files.get(keyOfDocument(path)) ?? [];
  }

  fileOf(path: string, hash: string): string | undefined {
    return this.filesOf(path).find((file) => file.endsWith(`-${hash}.md`));
  }

  /** Where two machines minted the project, each made its own. All agree to keep the oldest id's. */
  copies(): string[] {
    return [...this.#files.values()].flatMap((files) =>
      files.filter((file) => files.find((other) => posix.basename(other) === posix.basename(file)) !== file),
    );
  }

  /** In place of any other of that document. Returns its path in the user's memory folder. */
  async put({ path, hash, date, status, body }: Summary): Promise<string> {
    const project = this.project?.id ?? "";
    const kept = this.fileOf(path, hash);
    const slug = slugify(screen(path).text.replace(/\.\w+$/, ""));
    const file = kept ?? this.store.userPath(`${folderOf(project)}/${slug}-${keyOfDocument(path)}-${hash}.md`);
    // Taking markup out may have joined the halves of a secret.
    const text = setFrontMatterFields(`${escapeMarkers(body)}\n`, { date, type: "document", project, status });
    if (!kept) await this.store.write(file, screen(text, this.store.scope.allowedSecrets).text);
    this.remove(path, file);
    return file.slice(this.store.userPath("").length);
  }

  remove(path: string, kept?: string): void {
    for (const file of this.filesOf(path)) if (file !== kept) this.store.remove(file);
  }
}
