import { useLayoutEffect, useRef } from "preact/hooks";
import { call, type OutputOf } from "../api.ts";
import { Marks } from "../parts/marks.tsx";
import { Loaded } from "../parts/states.tsx";
import { hrefOf, hrefOfItem, type Params, type ViewName } from "../route.ts";
import { useAnswer } from "../use-answer.ts";
import { formatDay } from "../words/format.ts";
import { t } from "../words/words.ts";
import { Conversation } from "./conversation.tsx";
import { Note, titleOf, wholeOf } from "./note.tsx";
import { Versions } from "./versions.tsx";

type File = OutputOf<"view">;

function Tabs({ file, showsHistory }: { file: File; showsHistory: boolean }) {
  const tab = (label: string, href: string, isCurrent = false) => (
    <a href={href} aria-current={isCurrent ? "page" : undefined}>
      {label}
    </a>
  );
  const { id, tier, conversation, repository } = file;
  if (conversation.length > 1)
    return (
      <nav class="tabs">
        {conversation.map((part, index) =>
          tab(part.tier === "history" ? t.chats.part(index + 1) : t.chats.summary, hrefOfItem(part), part.id === id),
        )}
      </nav>
    );
  if (tier !== "knowledge") return <div class="tabs" />;
  return (
    <nav class="tabs">
      {tab(t.notes.text, hrefOfItem(file), !showsHistory)}
      {!repository && tab(t.notes.history, hrefOf("notes", { item: id, tab: "history" }), showsHistory)}
      {tab(t.views.graph, hrefOf("graph", { item: id }))}
    </nav>
  );
}

/** A note or a chat, opened at the line that a search found. */
export function Reading({ target, params, onOpen }: { target: string; params: Params; onOpen?(path: string): void }) {
  const answer = useAnswer(() => call("view", { target, from: params.from }), target);
  const article = useRef<HTMLElement>(null);
  const [line, showsHistory] = [Number(params.line) || undefined, params.tab === "history"];
  const path = answer.data?.path;
  useLayoutEffect(() => {
    if (path) onOpen?.(path);
    scrollTo(0, 0);
    article.current?.querySelector("[data-sought]")?.scrollIntoView({ block: "center" });
  }, [path, line]);

  return (
    <Loaded answer={answer}>
      {(file) => {
        const whole = wholeOf(file);
        const list: ViewName = file.tier === "knowledge" ? "notes" : "chats";
        return (
          <article ref={article} class="reading">
            <p class="meta">
              <a href={hrefOf(list)}>{t.views[list]}</a> / <span class="path">{file.path}</span>
            </p>
            <h1>{titleOf(file)}</h1>
            {whole && (
              <p class="row meta">
                <Marks item={whole} />
                <time dateTime={whole.date}>{formatDay(whole.date)}</time>
              </p>
            )}
            <Tabs file={file} showsHistory={showsHistory} />
            {showsHistory ? (
              <Versions path={file.path} />
            ) : file.turns.length > 0 ? (
              <Conversation file={file} line={line} />
            ) : (
              <Note file={file} line={line} onChange={answer.reload} />
            )}
          </article>
        );
      }}
    </Loaded>
  );
}
