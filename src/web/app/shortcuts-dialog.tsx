import { useRef } from "preact/hooks";
import { Icon } from "../components/icon.tsx";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { t } from "../i18n/locale.ts";
import type { ViewName } from "../router.ts";

export const viewShortcuts: Record<ViewName, string> = {
  search: "g f",
  notes: "g n",
  chats: "g c",
  graph: "g l",
  review: "g r",
  skills: "g s",
  usage: "g t",
  status: "g d",
};

function ShortcutList({ title, rows }: { title: string; rows: readonly (readonly [keys: string, meaning: string])[] }) {
  return (
    <section>
      <h3>{title}</h3>
      <dl class="property-list">
        {rows.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>{meaning}</dt>
            <dd>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function ShortcutsDialog({ views }: { views: readonly ViewName[] }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = () => dialog.current?.showModal();
  useShortcuts({ "?": show });
  const { keys } = t;
  const { decisions } = t.review;
  const viewRows = views
    .filter((view) => view !== "search")
    .map((view) => [viewShortcuts[view], t.views[view]] as const);
  return (
    <>
      <button
        type="button"
        class="subtle wide-only"
        aria-label={t.layout.shortcuts}
        title={t.layout.shortcuts}
        onClick={show}
      >
        <Icon name="keyboard" />
      </button>
      <dialog ref={dialog} aria-label={t.layout.shortcuts}>
        <header class="heading">
          <h2>{t.layout.shortcuts}</h2>
          <button type="button" onClick={() => dialog.current?.close()}>
            {t.common.close}
          </button>
        </header>
        <div class="two-columns">
          <ShortcutList
            title={keys.anywhere}
            rows={[["/", keys.search], ["j k", keys.move], ["Enter", keys.open], ...viewRows, ["?", keys.help]]}
          />
          <ShortcutList
            title={t.views.review}
            rows={[
              ["a", decisions.approve],
              ["e", decisions.edit],
              ["s", decisions.skip],
              ["n", decisions.never],
              ["1 2 3", keys.supersede],
              ["x *", keys.select],
              ["u", keys.undo],
            ]}
          />
        </div>
      </dialog>
    </>
  );
}
