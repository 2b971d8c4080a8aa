import { useState } from "preact/hooks";
import { groupBy } from "../../../platform/collections.ts";
import { callApi, type OutputOf } from "../../api.ts";
import { ItemBadges, plainSnippet } from "../../components/item.tsx";
import { EmptyState, WhenLoaded } from "../../components/messages.tsx";
import { Select } from "../../components/select.tsx";
import { useRequest } from "../../hooks/use-request.ts";
import { formatLongDay, formatTimeOfDay, t } from "../../i18n/locale.ts";
import { changeParams, itemHref, type ViewParams } from "../../router.ts";
import { FileViewer } from "./file-viewer.tsx";

const pageSize = 50;
const maxShown = 5000;

type TimelineEntry = OutputOf<"timeline">["results"][number];

function Day({ day, chats }: { day: string; chats: readonly TimelineEntry[] }) {
  return (
    <section>
      <h2 class="section-label">{day}</h2>
      <ol class="timeline">
        {chats.map((chat) => (
          <li key={chat.id}>
            <time dateTime={chat.date}>{formatTimeOfDay(chat.date)}</time>
            <a href={itemHref(chat)} data-nav-item>
              <span class="row">
                <strong>{chat.title}</strong>
                <ItemBadges item={chat} />
              </span>
              {chat.snippet !== chat.title && <p>{plainSnippet(chat)}</p>}
            </a>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Timeline({ agent }: { agent?: string }) {
  const [limit, setLimit] = useState(pageSize);
  const request = useRequest(() => callApi("timeline", { agent, limit }), [agent, limit]);
  const agents = request.data?.agents.map((name) => [name, name] as const) ?? [];
  return (
    <>
      <header class="heading">
        <h1>{t.views.chats}</h1>
        <Select
          label={t.chats.agent}
          value={agent}
          options={[["", t.chats.anyAgent], ...agents]}
          onSelect={(name) => changeParams({ agent: name })}
        />
      </header>
      <WhenLoaded request={request}>
        {({ results, has_more }) => (
          <>
            {results.length === 0 && <EmptyState icon="chats" title={t.chats.none} hint={t.chats.noneHint} />}
            {Array.from(
              groupBy(results, ({ date }) => formatLongDay(date)),
              ([day, chats]) => (
                <Day key={day} day={day} chats={chats} />
              ),
            )}
            {has_more && limit < maxShown && (
              <button type="button" class="show-more" onClick={() => setLimit(Math.min(maxShown, 2 * limit))}>
                {t.common.more}
              </button>
            )}
          </>
        )}
      </WhenLoaded>
    </>
  );
}

export function ChatsView({ params }: { params: ViewParams }) {
  const { item, agent } = params;
  return (
    <div class="column">
      {item ? <FileViewer key={item} target={item} params={params} /> : <Timeline agent={agent} />}
    </div>
  );
}
