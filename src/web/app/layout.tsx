import type { ComponentChildren, FunctionComponent } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { callApi, type PageSession, tokenStorage } from "../api.ts";
import { Icon } from "../components/icon.tsx";
import { Select } from "../components/select.tsx";
import { AppContext } from "../hooks/use-app-context.ts";
import { useRequest } from "../hooks/use-request.ts";
import { moveFocus, useShortcuts } from "../hooks/use-shortcuts.ts";
import { t } from "../i18n/locale.ts";
import {
  changeScope,
  currentScope,
  navigate,
  type ViewName,
  type ViewParams,
  viewHref,
  viewsForRole,
} from "../router.ts";
import { ChatsView } from "../views/browse/chats.tsx";
import { NotesView } from "../views/browse/notes.tsx";
import { GraphView } from "../views/graph.tsx";
import { ReviewView } from "../views/review/review.tsx";
import { SearchView } from "../views/search/search.tsx";
import { SkillsView } from "../views/skills/skills.tsx";
import { StatusView } from "../views/status.tsx";
import { UsageView } from "../views/usage.tsx";
import { ShortcutsDialog, viewShortcuts } from "./shortcuts-dialog.tsx";

/** To add a view, list it here, in `viewNames` (router.ts) and in `viewShortcuts`. */
const views: Record<ViewName, FunctionComponent<{ params: ViewParams }>> = {
  search: SearchView,
  notes: NotesView,
  chats: ChatsView,
  graph: GraphView,
  review: ReviewView,
  skills: SkillsView,
  usage: UsageView,
  status: StatusView,
};
const pendingCountRefreshMs = 60_000;

interface Props {
  view: ViewName;
  params: ViewParams;
  session: PageSession;
  preferenceButtons: ComponentChildren;
  signOut(): void;
}

function ScopePicker({ session: { repository, repositories } }: Pick<Props, "session">) {
  const projects = useRequest(() => callApi("projectList", {}), null).data?.projects ?? [];
  return (
    <div class="scope-picker">
      {repositories.length > 1 && (
        <Select
          label={t.layout.repository}
          value={repository}
          options={repositories.map((name) => [name, name])}
          onSelect={(name) => changeScope({ repository: name, project: undefined })}
        />
      )}
      <Select
        label={t.layout.project}
        value={currentScope().project}
        options={[["", t.layout.allProjects], ...projects.map(({ id, name }) => [id, name] as const)]}
        onSelect={(project) => changeScope({ project })}
      />
    </div>
  );
}

export function AppLayout({ view, params, session, preferenceButtons, signOut }: Props) {
  const { project } = currentScope();
  const availableViews = viewsForRole(session.role);
  const main = useRef<HTMLElement>(null);
  const [pending, setPending] = useState(0);
  useRequest(async () => setPending((await callApi("review", { limit: 1 })).pending), project, pendingCountRefreshMs);
  useEffect(() => {
    document.title = `${t.views[view]} · AMS`;
  });
  useShortcuts({
    ...Object.fromEntries(availableViews.map((name) => [viewShortcuts[name], () => navigate(viewHref(name))])),
    ...(view !== "search" && { "/": () => navigate(viewHref("search")) }),
    j: () => moveFocus(1),
    k: () => moveFocus(-1),
  });

  const View = views[view];
  return (
    <AppContext.Provider value={{ role: session.role, setPending }}>
      <div class="app-layout">
        <button type="button" class="skip-link" onClick={() => main.current?.focus()}>
          {t.layout.skip}
        </button>
        <header class="sidebar">
          <a class="brand" href={viewHref("search")}>
            <img src="/web/icon.svg" alt="" width="26" height="26" />
            AMS
          </a>
          <ScopePicker session={session} />
          <nav>
            {availableViews.map((name) => (
              <a key={name} href={viewHref(name)} aria-current={name === view ? "page" : undefined}>
                <Icon name={name} />
                <span>{t.views[name]}</span>
                {name === "review" && pending > 0 && <span class="count">{pending}</span>}
              </a>
            ))}
          </nav>
          <div class="sidebar-tools">
            <p class="current-user wide-only">
              {session.user}
              {session.token_required && ` · ${t.layout.roles[session.role]}`}
            </p>
            {preferenceButtons}
            <ShortcutsDialog views={availableViews} />
            {tokenStorage.get() && (
              <button type="button" class="subtle" onClick={signOut}>
                {t.layout.signOut}
              </button>
            )}
          </div>
        </header>
        <main ref={main} tabIndex={-1} key={`${project} ${view}`}>
          <View params={params} />
        </main>
      </div>
    </AppContext.Provider>
  );
}
