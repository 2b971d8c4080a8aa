import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { callApi, type OutputOf } from "../../api.ts";
import { Diff } from "../../components/diff.tsx";
import { ItemBadges } from "../../components/item.tsx";
import { EmptyState, WhenLoaded } from "../../components/messages.tsx";
import { useRequest } from "../../hooks/use-request.ts";
import { formatDateTime, formatDay, t } from "../../i18n/locale.ts";
import { itemHref, type ViewName, type ViewParams, viewHref } from "../../router.ts";
import { Conversation } from "./conversation.tsx";
import { fileLevelItem, fileTitle, NoteContent, type ViewedFile } from "./note-content.tsx";

const initialVersions = 30;
const maxVersions = 1000;

function VersionDiff({ path, rev }: { path: string; rev: string }) {
  return (
    <WhenLoaded request={useRequest(() => callApi("diff", { path, rev }), rev)}>
      {({ hunks }) => <Diff hunks={hunks} />}
    </WhenLoaded>
  );
}

function Version({
  path,
  version,
  isNewest,
}: {
  path: string;
  version: OutputOf<"log">["versions"][number];
  isNewest: boolean;
}) {
  const [isOpen, setOpen] = useState(isNewest);
  const { rev, message, author, date, change } = version;
  return (
    <details class="version" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {message}
        <span class="row meta">
          <span class="badge">{t.notes.changes[change]}</span>
          <span class="path">{rev.slice(0, 8)}</span>
          <span>{author}</span>
          <time dateTime={date}>{formatDateTime(date)}</time>
        </span>
      </summary>
      {isOpen && <VersionDiff path={path} rev={rev} />}
    </details>
  );
}

function VersionHistory({ path }: { path: string }) {
  const [limit, setLimit] = useState(initialVersions);
  return (
    <WhenLoaded request={useRequest(() => callApi("log", { path, limit }), limit)}>
      {({ versions, uncommitted }) =>
        versions.length === 0 ? (
          <EmptyState icon="notes" title={t.notes.noVersions} hint={t.notes.noVersionsHint} />
        ) : (
          <>
            {uncommitted && <p class="notice">{t.notes.uncommitted}</p>}
            {versions.map((version, index) => (
              <Version key={version.rev} path={path} version={version} isNewest={index === 0} />
            ))}
            {versions.length === initialVersions && (
              <button type="button" class="show-more" onClick={() => setLimit(maxVersions)}>
                {t.common.more}
              </button>
            )}
          </>
        )
      }
    </WhenLoaded>
  );
}

function Tabs({ file, showsHistory }: { file: ViewedFile; showsHistory: boolean }) {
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
          tab(part.tier === "history" ? t.chats.part(index + 1) : t.chats.summary, itemHref(part), part.id === id),
        )}
      </nav>
    );
  if (tier !== "knowledge") return <div class="tabs" />;
  return (
    <nav class="tabs">
      {tab(t.notes.text, itemHref(file), !showsHistory)}
      {!repository && tab(t.notes.history, viewHref("notes", { item: id, tab: "history" }), showsHistory)}
      {tab(t.views.graph, viewHref("graph", { item: id }))}
    </nav>
  );
}

/** Shows a note or a chat, scrolled to the line that a search found. */
export function FileViewer({
  target,
  params,
  onOpen,
}: {
  target: string;
  params: ViewParams;
  onOpen?(path: string): void;
}) {
  const request = useRequest(() => callApi("view", { target, from: params.from }), target);
  const article = useRef<HTMLElement>(null);
  const line = Number(params.line) || undefined;
  const showsHistory = params.tab === "history";
  const path = request.data?.path;
  useLayoutEffect(() => {
    if (path) onOpen?.(path);
    scrollTo(0, 0);
    article.current?.querySelector("[data-highlighted]")?.scrollIntoView({ block: "center" });
  }, [path, line]);

  function renderBody(file: ViewedFile) {
    if (showsHistory) return <VersionHistory path={file.path} />;
    if (file.turns.length > 0) return <Conversation file={file} line={line} />;
    return <NoteContent file={file} line={line} onChange={request.reload} />;
  }

  return (
    <WhenLoaded request={request}>
      {(file) => {
        const fileItem = fileLevelItem(file);
        const list: ViewName = file.tier === "knowledge" ? "notes" : "chats";
        return (
          <article ref={article} class="file-viewer">
            <p class="meta">
              <a href={viewHref(list)}>{t.views[list]}</a> / <span class="path">{file.path}</span>
            </p>
            <h1>{fileTitle(file)}</h1>
            {fileItem && (
              <p class="row meta">
                <ItemBadges item={fileItem} />
                <time dateTime={fileItem.date}>{formatDay(fileItem.date)}</time>
              </p>
            )}
            <Tabs file={file} showsHistory={showsHistory} />
            {renderBody(file)}
          </article>
        );
      }}
    </WhenLoaded>
  );
}
