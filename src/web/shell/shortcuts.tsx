import { useRef } from "preact/hooks";
import { Icon } from "../parts/icon.tsx";
import type { ViewName } from "../route.ts";
import { useKeys } from "../use-keys.ts";
import { t } from "../words/words.ts";

export const keysOfViews: Record<ViewName, string> = {
  search: "g f",
  notes: "g n",
  chats: "g c",
  graph: "g l",
  review: "g r",
  skills: "g s",
  usage: "g t",
  status: "g d",
};

function Keys({ title, rows }: { title: string; rows: readonly (readonly [keys: string, meaning: string])[] }) {
  return (
    <section>
      <h3>{title}</h3>
      <dl class="facts">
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

export function Shortcuts({ views }: { views: readonly ViewName[] }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = () => dialog.current?.showModal();
  useKeys({ "?": show });
  const {
    keys,
    review: { verdicts },
  } = t;
  const toViews = views.filter((view) => view !== "search").map((view) => [keysOfViews[view], t.views[view]] as const);
  return (
    <>
      <button
        type="button"
        class="quiet wide-only"
        aria-label={t.shell.shortcuts}
        title={t.shell.shortcuts}
        onClick={show}
      >
        <Icon name="keyboard" />
      </button>
      <dialog ref={dialog} aria-label={t.shell.shortcuts}>
        <header class="heading">
          <h2>{t.shell.shortcuts}</h2>
          <button type="button" onClick={() => dialog.current?.close()}>
            {t.common.close}
          </button>
        </header>
        <div class="pair">
          <Keys
            title={keys.anywhere}
            rows={[["/", keys.search], ["j k", keys.move], ["Enter", keys.open], ...toViews, ["?", keys.help]]}
          />
          <Keys
            title={t.views.review}
            rows={[
              ["a", verdicts.approve],
              ["e", verdicts.edit],
              ["s", verdicts.skip],
              ["n", verdicts.never],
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
