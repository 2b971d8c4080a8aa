import type { ComponentChildren, FunctionComponent } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, type Session, token } from "../api.ts";
import { Choice } from "../parts/choice.tsx";
import { Icon } from "../parts/icon.tsx";
import { changePlace, currentPlace, go, hrefOf, type Params, type ViewName, viewsOfferedTo } from "../route.ts";
import { useAnswer } from "../use-answer.ts";
import { stepFocus, useKeys } from "../use-keys.ts";
import { Chats } from "../views/chats.tsx";
import { LinkGraph } from "../views/graph.tsx";
import { Notes } from "../views/notes.tsx";
import { Review } from "../views/review.tsx";
import { Search } from "../views/search.tsx";
import { Skills } from "../views/skills/skills.tsx";
import { Status } from "../views/status.tsx";
import { Usage } from "../views/usage.tsx";
import { t } from "../words/words.ts";
import { Shell } from "./context.ts";
import { keysOfViews, Shortcuts } from "./shortcuts.tsx";

const views: Record<ViewName, FunctionComponent<{ params: Params }>> = {
  search: Search,
  notes: Notes,
  chats: Chats,
  graph: LinkGraph,
  review: Review,
  skills: Skills,
  usage: Usage,
  status: Status,
};
const countEveryMs = 60_000;

interface Props {
  view: ViewName;
  params: Params;
  session: Session;
  switches: ComponentChildren;
  signOut(): void;
}

function PlacePicker({ session: { repository, repositories } }: Pick<Props, "session">) {
  const projects = useAnswer(() => call("projectList", {}), null).data?.projects ?? [];
  return (
    <div class="place">
      {repositories.length > 1 && (
        <Choice
          label={t.shell.repository}
          value={repository}
          options={repositories.map((name) => [name, name])}
          onChoose={(name) => changePlace({ repository: name, project: undefined })}
        />
      )}
      <Choice
        label={t.shell.project}
        value={currentPlace().project}
        options={[["", t.shell.allProjects], ...projects.map(({ id, name }) => [id, name] as const)]}
        onChoose={(project) => changePlace({ project })}
      />
    </div>
  );
}

export function Frame({ view, params, session, switches, signOut }: Props) {
  const { project } = currentPlace();
  const offered = viewsOfferedTo(session.role);
  const main = useRef<HTMLElement>(null);
  const [pending, setPending] = useState(0);
  useAnswer(async () => setPending((await call("review", { limit: 1 })).pending), project, countEveryMs);
  useEffect(() => {
    document.title = `${t.views[view]} · AMS`;
  });
  useKeys({
    ...Object.fromEntries(offered.map((name) => [keysOfViews[name], () => go(hrefOf(name))])),
    ...(view !== "search" && { "/": () => go(hrefOf("search")) }),
    j: () => stepFocus(1),
    k: () => stepFocus(-1),
  });

  const View = views[view];
  return (
    <Shell.Provider value={{ role: session.role, setPending }}>
      <div class="frame">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          {t.shell.skip}
        </button>
        <header class="sidebar">
          <a class="brand" href={hrefOf("search")}>
            <img src="/web/icon.svg" alt="" width="26" height="26" />
            AMS
          </a>
          <PlacePicker session={session} />
          <nav>
            {offered.map((name) => (
              <a key={name} href={hrefOf(name)} aria-current={name === view ? "page" : undefined}>
                <Icon name={name} />
                <span>{t.views[name]}</span>
                {name === "review" && pending > 0 && <span class="count">{pending}</span>}
              </a>
            ))}
          </nav>
          <div class="tools">
            <p class="who wide-only">
              {session.user}
              {session.token_required && ` · ${t.shell.roles[session.role]}`}
            </p>
            {switches}
            <Shortcuts views={offered} />
            {token.get() && (
              <button type="button" class="quiet" onClick={signOut}>
                {t.shell.signOut}
              </button>
            )}
          </div>
        </header>
        <main ref={main} tabIndex={-1} key={`${project} ${view}`}>
          <View params={params} />
        </main>
      </div>
    </Shell.Provider>
  );
}
