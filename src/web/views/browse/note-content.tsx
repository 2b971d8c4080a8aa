import { useState } from "preact/hooks";
import { type ApiError, callApi, type OutputOf, toApiError } from "../../api.ts";
import { Icon } from "../../components/icon.tsx";
import { ItemBadges, type ViewedItem } from "../../components/item.tsx";
import { Markdown } from "../../components/markdown.tsx";
import { ErrorCallout } from "../../components/messages.tsx";
import { useCanWrite } from "../../hooks/use-app-context.ts";
import { formatDay, t } from "../../i18n/locale.ts";
import { itemHref } from "../../router.ts";

export type ViewedFile = OutputOf<"view">;

/** Returns the item for the text outside any item marker. A file that holds only marked items has none. */
export function fileLevelItem({ items, passages }: ViewedFile): ViewedItem | undefined {
  const marked = new Set(passages.map(({ id }) => id));
  return items.find(({ id }) => !marked.has(id));
}

export const fileTitle = (file: ViewedFile) => fileLevelItem(file)?.title ?? file.path.replace(/^.*\/|\.md$/g, "");

function ItemWarnings({
  item: { id, drift, drift_files = [], superseded_by },
  onChange,
}: {
  item: ViewedItem;
  onChange(): void;
}) {
  const canWrite = useCanWrite();
  const [error, setError] = useState<ApiError>();
  const verify = () => callApi("verify", { targets: [id] }).then(onChange, (thrown) => setError(toApiError(thrown)));
  return (
    <>
      {drift && (
        <div class="callout warning">
          <Icon name="warning" />
          <div>
            <strong>{t.notes.drift}</strong>
            {drift_files.map(({ path, state, now }) => (
              <p key={path}>
                <code>{path}</code> {t.notes.fileStates[state]}{" "}
                {now && (
                  <>
                    → <code>{now}</code>
                  </>
                )}
              </p>
            ))}
          </div>
          {canWrite && (
            <button type="button" onClick={verify}>
              {t.notes.verify}
            </button>
          )}
        </div>
      )}
      {error && <ErrorCallout error={error} />}
      {superseded_by && (
        <p class="meta">
          <a href={itemHref({ id: superseded_by })}>{t.notes.successor}</a>
        </p>
      )}
    </>
  );
}

function Backlinks({ links }: { links: ViewedFile["backlinks"] }) {
  return (
    <section class="backlinks" aria-label={t.notes.backlinks}>
      <h2 class="section-label">{t.notes.backlinks}</h2>
      {links.length === 0 && <p class="muted">{t.notes.noBacklinks}</p>}
      {links.map((link) => (
        <p key={link.id} class="row">
          <a href={itemHref(link)}>{link.title}</a>
          <span class="path">{link.path}</span>
          {link.kind !== "link" && <span class="badge">{t.graph.kinds[link.kind]}</span>}
        </p>
      ))}
    </section>
  );
}

export function NoteContent({ file, line, onChange }: { file: ViewedFile; line?: number; onChange(): void }) {
  const fileItem = fileLevelItem(file);
  const items = new Map(file.items.map((item) => [item.id, item]));
  return (
    <>
      {fileItem && <ItemWarnings item={fileItem} onChange={onChange} />}
      {file.passages.map(({ id = "", line: firstLine, text }, index) => {
        const item = items.get(id);
        if (!item && isSessionSummary(file)) return <SessionSummary key={firstLine} text={text} />;
        if (!item)
          return (
            <Markdown
              key={firstLine}
              text={text}
              from={file.id}
              highlightedLine={line && line - firstLine}
              title={index === 0 ? fileTitle(file) : undefined}
            />
          );
        return (
          <section
            key={firstLine}
            class="card item"
            data-highlighted={(id === file.id && (line !== undefined || index > 1)) || undefined}
          >
            <Markdown text={text} from={id} />
            <ItemWarnings item={item} onChange={onChange} />
            <p class="row meta">
              <ItemBadges item={item} />
              <time dateTime={item.date}>{formatDay(item.date)}</time>
            </p>
          </section>
        );
      })}
      <Backlinks links={file.backlinks} />
    </>
  );
}

/** Returns true if AMS wrote this file for an imported chat or a recorded session. */
const isSessionSummary = ({ tier, path }: ViewedFile) =>
  tier === "record" && /^sessions\/\d{4}\/\d\d\/\d\d\//.test(path);

/**
 * A summary quotes prompts and commands, so only the headings, quotes and lists that AMS put around them are read as
 * Markdown. Its title is shown above it.
 */
function SessionSummary({ text }: { text: string }) {
  const blocks = text.trim().split(/\n{2,}/);
  return <div class="prose">{blocks.slice(blocks[0]?.startsWith("# ") ? 1 : 0).map(renderSummaryBlock)}</div>;
}

function renderSummaryBlock(block: string) {
  if (block.startsWith("## ")) return <h2>{block.slice(3)}</h2>;
  if (block.startsWith(">")) return <blockquote class="verbatim">{block.replace(/^> ?/gm, "")}</blockquote>;
  if (!block.startsWith("- ")) return <p class="verbatim">{block}</p>;
  const entries = block.slice(2).split("\n- ");
  return (
    <ul class="verbatim">
      {entries.map((entry) => (
        <li key={entry}>{/^`[^`]+`$/.test(entry) ? <code>{entry.slice(1, -1)}</code> : entry}</li>
      ))}
    </ul>
  );
}
