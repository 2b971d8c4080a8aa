import type { OutputOf } from "../../api.ts";
import { Markdown } from "../../components/markdown.tsx";
import { formatDateTime, formatTime, t } from "../../i18n/locale.ts";

type Turn = OutputOf<"view">["turns"][number];

const isMessage = ({ kind }: Turn) => kind === "prompt" || kind === "answer";

/** Each thing said stands alone, and the commands and edits between them are one run. */
function groupTurns(turns: readonly Turn[]): [Turn, ...Turn[]][] {
  const runs: [Turn, ...Turn[]][] = [];
  for (const turn of turns) {
    const last = runs.at(-1);
    if (last && !isMessage(last[0]) && !isMessage(turn) && last[0].rewound === turn.rewound) last.push(turn);
    else runs.push([turn]);
  }
  return runs;
}

export function Conversation({ file, line = 0 }: { file: OutputOf<"view">; line?: number }) {
  const { turns, source, subagent_of } = file;
  const promptAuthor = subagent_of ? t.chats.parentAgent : t.chats.turns.prompt;
  const highlighted = turns.findLast((turn) => turn.line <= line);
  return (
    <ol class="conversation">
      {groupTurns(turns).map((run) => {
        const [{ kind, at, text, line: first, rewound }] = run;
        const mark = rewound && (
          <span class="badge warning" title={t.chats.rewoundHint}>
            {t.chats.rewound}
          </span>
        );
        if (isMessage(run[0]))
          return (
            <li
              key={first}
              class={`turn ${kind}`}
              data-rewound={rewound}
              data-sought={run[0] === highlighted || undefined}
            >
              <p class="row meta">
                <strong>{kind === "prompt" ? promptAuthor : (source?.agent ?? t.chats.turns.answer)}</strong>
                {at && (
                  <time dateTime={at} title={formatDateTime(at)}>
                    {formatTime(at)}
                  </time>
                )}
                {mark}
              </p>
              {kind === "prompt" ? <div class="prose verbatim">{text}</div> : <Markdown text={text} />}
            </li>
          );
        return (
          <li key={first} data-rewound={rewound}>
            <details class="steps" open={run.some((turn) => turn === highlighted)}>
              <summary>
                {t.chats.steps(run.length)}{" "}
                {run.some((turn) => turn.kind === "failure") && (
                  <span class="badge error">{t.chats.turns.failure}</span>
                )}{" "}
                {mark}
              </summary>
              {run.map((turn) => (
                <div key={turn.line} data-sought={turn === highlighted || undefined}>
                  <span class={turn.kind === "failure" ? "badge error" : "badge"}>{t.chats.turns[turn.kind]}</span>
                  <pre>{turn.text}</pre>
                </div>
              ))}
            </details>
          </li>
        );
      })}
    </ol>
  );
}
