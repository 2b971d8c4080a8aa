import { useContext, useState } from "preact/hooks";
import { call, type Failure, type OutputOf, toFailure } from "../api.ts";
import { Icon } from "../parts/icon.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { type Item, Marks } from "../parts/marks.tsx";
import { Trouble } from "../parts/states.tsx";
import { hrefOfItem } from "../route.ts";
import { Shell } from "../shell/context.ts";
import { formatDay } from "../words/format.ts";
import { t } from "../words/words.ts";
import { isSessionSummary, SessionSummary } from "./session-summary.tsx";

type File = OutputOf<"view">;

/** The item that is the file's own text. One that holds only marked items has none. */
export function wholeOf({ items, passages }: File): Item | undefined {
  const marked = new Set(passages.map(({ id }) => id));
  return items.find(({ id }) => !marked.has(id));
}

export const titleOf = (file: File) => wholeOf(file)?.title ?? file.path.replace(/^.*\/|\.md$/g, "");

function Doubts({ item: { id, drift, drift_files = [], superseded_by }, onChange }: { item: Item; onChange(): void }) {
  const mayWrite = useContext(Shell).role !== "reader";
  const [failure, setFailure] = useState<Failure>();
  const verify = () => call("verify", { targets: [id] }).then(onChange, (thrown) => setFailure(toFailure(thrown)));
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
          {mayWrite && (
            <button type="button" onClick={verify}>
              {t.notes.verify}
            </button>
          )}
        </div>
      )}
      {failure && <Trouble failure={failure} />}
      {superseded_by && (
        <p class="meta">
          <a href={hrefOfItem({ id: superseded_by })}>{t.notes.successor}</a>
        </p>
      )}
    </>
  );
}

export function Note({ file, line, onChange }: { file: File; line?: number; onChange(): void }) {
  const whole = wholeOf(file);
  const items = new Map(file.items.map((item) => [item.id, item]));
  return (
    <>
      {whole && <Doubts item={whole} onChange={onChange} />}
      {file.passages.map(({ id = "", line: first, text }, index) => {
        const item = items.get(id);
        if (!item && isSessionSummary(file)) return <SessionSummary key={first} text={text} />;
        if (!item)
          return (
            <Markdown
              key={first}
              text={text}
              from={file.id}
              sought={line && line - first}
              title={index === 0 ? titleOf(file) : undefined}
            />
          );
        return (
          <section
            key={first}
            class="card item"
            data-sought={(id === file.id && (line !== undefined || index > 1)) || undefined}
          >
            <Markdown text={text} from={id} />
            <Doubts item={item} onChange={onChange} />
            <p class="row meta">
              <Marks item={item} />
              <time dateTime={item.date}>{formatDay(item.date)}</time>
            </p>
          </section>
        );
      })}
      <section class="backlinks" aria-label={t.notes.backlinks}>
        <h2 class="label">{t.notes.backlinks}</h2>
        {file.backlinks.length === 0 && <p class="muted">{t.notes.noBacklinks}</p>}
        {file.backlinks.map((link) => (
          <p key={link.id} class="row">
            <a href={hrefOfItem(link)}>{link.title}</a>
            <span class="path">{link.path}</span>
            {link.kind !== "link" && <span class="badge">{t.graph.kinds[link.kind]}</span>}
          </p>
        ))}
      </section>
    </>
  );
}
