import { posix } from "node:path";
import type { Project } from "../../config/projects/projects.ts";
import { groupBy } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { slugify } from "../../store/records/sessions.ts";
import { setFrontMatterFields } from "../../text/markdown/edit.ts";
import { escapeMarkers } from "../../text/markdown/markers.ts";
import { screen } from "../../text/secrets/screen.ts";

export interface DocumentSummary {
  /** The document's path in its project. */
  readonly path: string;
  readonly hash: string;
  readonly date: string;
  readonly status?: string;
  readonly body: string;
}

/** Identifies the document that a summary stands for. */
export interface DocumentId {
  readonly project: string;
  readonly key: string;
}

export const keyOfDocument = (path: string) => fingerprint(path.normalize("NFC")).slice(0, 10);
const summaryFolderOf = (projectId: string) => `sessions/documents/${projectId}`;

/** Returns undefined if the file is not a document's summary. */
export function parseSummaryPath(file: string): DocumentId | undefined {
  const [, project, key] = /\/sessions\/documents\/([^/]+)\/[^/]*-(\w+)-\w+\.md$/.exec(file) ?? [];
  return project && key ? { project, key } : undefined;
}

/**
 * The summaries of a project's documents. Each file is named `<slug>-<key of the path>-<hash of the content>.md`, so
 * two machines never write conflicting versions of one file.
 */
export class SummaryStore {
  /** Repository paths, by document key. A document has several summaries only after a sync. */
  readonly #filesByKey: Map<string | undefined, string[]>;

  constructor(
    private readonly store: MemoryStore,
    private readonly project: Project | undefined,
  ) {
    const folders = project?.records.map(({ id }) => store.userPath(summaryFolderOf(id))) ?? [];
    const files = folders.flatMap((folder) => store.list(folder).map((name) => `${folder}/${name}`));
    this.#filesByKey = groupBy(files, (file) => /-(\w+)-\w+\.md$/.exec(file)?.[1]);
  }

  has(path: string): boolean {
    return this.#filesOf(path).length > 0;
  }

  /**
   * If two machines each registered the project, each wrote its own summaries. All machines keep those under the oldest
   * id.
   */
  listDuplicates(): string[] {
    return [...this.#filesByKey.values()].flatMap((files) =>
      files.filter((file) => files.find((other) => posix.basename(other) === posix.basename(file)) !== file),
    );
  }

  /** Stores the summary in place of any other for its document. Returns its path in the user's memory folder. */
  async put({ path, hash, date, status, body }: DocumentSummary): Promise<string> {
    const project = this.project?.id ?? "";
    let file = this.#filesOf(path).find((existing) => existing.endsWith(`-${hash}.md`));
    if (!file) {
      const slug = slugify(screen(path).text.replace(/\.\w+$/, ""));
      file = this.store.userPath(`${summaryFolderOf(project)}/${slug}-${keyOfDocument(path)}-${hash}.md`);
      const text = setFrontMatterFields(`${escapeMarkers(body)}\n`, { date, type: "document", project, status });
      // The text is screened again, because taking markup out may have joined the halves of a secret.
      await this.store.write(file, screen(text, this.store.scope.allowedSecrets).text);
    }
    this.remove(path, file);
    return file.slice(this.store.userPath("").length);
  }

  remove(path: string, exceptFile?: string): void {
    for (const file of this.#filesOf(path)) if (file !== exceptFile) this.store.remove(file);
  }

  #filesOf(path: string): string[] {
    return this.#filesByKey.get(keyOfDocument(path)) ?? [];
  }
}
