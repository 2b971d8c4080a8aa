import { useState } from "preact/hooks";
import { callApi } from "../../api.ts";
import { Icon } from "../../components/icon.tsx";
import { EmptyState, WhenLoaded } from "../../components/messages.tsx";
import { useRequest } from "../../hooks/use-request.ts";
import { formatNumber, t } from "../../i18n/locale.ts";
import { itemHref, type ViewParams } from "../../router.ts";
import { FileViewer } from "./file-viewer.tsx";

const pageSize = 200;
const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

function Subfolder({ path, files, openPath }: { path: string; files: number; openPath: string }) {
  const [toggledOpen, setToggledOpen] = useState<boolean>();
  const isOpen = toggledOpen ?? openPath.startsWith(`${path}/`);
  return (
    <li>
      <button type="button" aria-expanded={isOpen} onClick={() => setToggledOpen(!isOpen)} data-nav-item>
        <Icon name="chevron" />
        <span>{baseName(path)}</span>
        <small>{formatNumber(files)}</small>
      </button>
      {isOpen && <Folder folder={path} openPath={openPath} />}
    </li>
  );
}

function Folder({ folder, openPath }: { folder?: string; openPath: string }) {
  const [limit, setLimit] = useState(pageSize);
  const request = useRequest(() => callApi("tree", { folder, limit }), limit);
  return (
    <WhenLoaded request={request}>
      {({ folders, files, more_files }) => (
        <ul>
          {folders.map((subfolder) => (
            <Subfolder key={subfolder.path} {...subfolder} openPath={openPath} />
          ))}
          {files.map((file) => (
            <li key={file.id}>
              <a
                href={itemHref(file)}
                title={file.title}
                aria-current={file.path === openPath ? "page" : undefined}
                data-nav-item
              >
                <span>{baseName(file.path).replace(/\.md$/, "")}</span>
              </a>
            </li>
          ))}
          {more_files > 0 && (
            <li>
              <button type="button" onClick={() => setLimit(limit + 5 * pageSize)}>
                {t.common.more}
              </button>
            </li>
          )}
          {folders.length + files.length === 0 && <li class="muted">{t.notes.none}</li>}
        </ul>
      )}
    </WhenLoaded>
  );
}

export function NotesView({ params }: { params: ViewParams }) {
  const [openPath, setOpenPath] = useState("");
  return (
    <div class={params.item ? "split has-detail" : "split"}>
      <nav class="tree" aria-label={t.notes.folders}>
        <h2>{t.notes.folders}</h2>
        <Folder openPath={openPath} />
      </nav>
      <div class="detail">
        {params.item ? (
          <FileViewer key={`${params.item} ${params.from}`} target={params.item} params={params} onOpen={setOpenPath} />
        ) : (
          <EmptyState icon="notes" title={t.notes.choose} hint={t.notes.chooseHint} />
        )}
      </div>
    </div>
  );
}
