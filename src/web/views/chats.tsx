import { useState } from "preact/hooks";
import { groupBy } from "../../platform/collections.ts";
import { call } from "../api.ts";
import { Choice } from "../parts/choice.tsx";
import { Marks } from "../parts/marks.tsx";
import { plainSnippet } from "../parts/plain-snippet.ts";
import { Empty, Loaded } from "../parts/states.tsx";
import { changeParams, hrefOfItem, type Params } from "../route.ts";
import { useAnswer } from "../use-answer.ts";
import { formatLongDay, formatTime } from "../words/format.ts";
import { t } from "../words/words.ts";
import { Reading } from "./reading.tsx";

const [pageSize, maxShown] = [50, 5000];

function Timeline({ agent }: { agent?: string }) {
  const [limit, setLimit] = useState(pageSize);
  const answer = useAnswer(() => call("timeline", { agent, limit }), [agent, limit]);
  const agents = answer.data?.agents.map((name) => [name, name] as const) ?? [];
  return (
    <>
      <header class="heading">
        <h1>{t.views.chats}</h1>
        <Choice
          label={t.chats.agent}
          value={agent}
          options={[["", t.chats.anyAgent], ...agents]}
          onChoose={(name) => changeParams({ agent: name })}
        />
      </header>
      <Loaded answer={answer}>
        {({ results, has_more }) => (
          <>
            {results.length === 0 && <Empty icon="chats" title={t.chats.none} hint={t.chats.noneHint} />}
            {Array.from(
              groupBy(results, ({ date }) => formatLongDay(date)),
              ([day, chats]) => (
                <section key={day}>
                  <h2 class="label">{day}</h2>
                  <ol class="timeline">
                    {chats.map((chat) => (
                      <li key={chat.id}>
                        <time dateTime={chat.date}>{formatTime(chat.date)}</time>
                        <a href={hrefOfItem(chat)} data-step>
                          <span class="row">
                            <strong>{chat.title}</strong>
                            <Marks item={chat} />
                          </span>
                          {chat.snippet !== chat.title && <p>{plainSnippet(chat)}</p>}
                        </a>
                      </li>
                    ))}
                  </ol>
                </section>
              ),
            )}
            {has_more && limit < maxShown && (
              <button type="button" class="more" onClick={() => setLimit(Math.min(maxShown, 2 * limit))}>
                {t.common.more}
              </button>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

export function Chats({ params }: { params: Params }) {
  const { item, agent } = params;
  return (
    <div class="column">{item ? <Reading key={item} target={item} params={params} /> : <Timeline agent={agent} />}</div>
  );
}
