import type { OutputOf } from "../../api.ts";
import { Markdown } from "../../components/markdown.tsx";
import { formatDateTime, formatTimeOfDay, t } from "../../i18n/locale.ts";

type Turn = OutputOf<"view">["turns"][number];
type TurnGroup = [Turn, ...Turn[]];

const isMessage = ({ kind }: Turn) => kind === "prompt" || kind === "answer";

/** Each message is a group of its own, and the commands and edits between two messages form one group. */
function groupTurns(turns: readonly Turn[]): TurnGroup[] {
  const groups: TurnGroup[] = [];
  for (const turn of turns) {
    const last = groups.at(-1);
    if (last && !isMessage(last[0]) && !isMessage(turn) && last[0].rewound === turn.rewound) last.push(turn);
    else groups.push([turn]);
  }
  return groups;
}

function RewoundBadge() {
  return (
    <span class="badge warning" title={t.chats.rewoundHint}>
      {t.chats.rewound}
    </span>
  );
}

function Message({ turn, author, isHighlighted }: { turn: Turn; author: string; isHighlighted: boolean }) {
  const { kind, at, text, rewound } = turn;
  return (
    <li class={`turn ${kind}`} data-rewound={rewound} data-highlighted={isHighlighted || undefined}>
      <p class="row meta">
        <strong>{author}</strong>
        {at && (
          <time dateTime={at} title={formatDateTime(at)}>
            {formatTimeOfDay(at)}
          </time>
        )}
        {rewound && <RewoundBadge />}
      </p>
      {kind === "prompt" ? <div class="prose verbatim">{text}</div> : <Markdown text={text} />}
    </li>
  );
}

function ToolSteps({ turns, highlighted }: { turns: TurnGroup; highlighted: Turn | undefined }) {
  const [{ rewound }] = turns;
  const hasFailure = turns.some(({ kind }) => kind === "failure");
  return (
    <li data-rewound={rewound}>
      <details class="tool-steps" open={turns.some((turn) => turn === highlighted)}>
        <summary>
          {t.chats.steps(turns.length)} {hasFailure && <span class="badge error">{t.chats.turns.failure}</span>}{" "}
          {rewound && <RewoundBadge />}
        </summary>
        {turns.map((turn) => (
          <div key={turn.line} data-highlighted={turn === highlighted || undefined}>
            <span class={turn.kind === "failure" ? "badge error" : "badge"}>{t.chats.turns[turn.kind]}</span>
            <pre>{turn.text}</pre>
          </div>
        ))}
      </details>
    </li>
  );
}

/** Shows a chat, and highlights the turn that contains `line`. */
export function Conversation({ file, line = 0 }: { file: OutputOf<"view">; line?: number }) {
  const { turns, source, subagent_of } = file;
  const promptAuthor = subagent_of ? t.chats.parentAgent : t.chats.turns.prompt;
  const answerAuthor = source?.agent ?? t.chats.turns.answer;
  const highlighted = turns.findLast((turn) => turn.line <= line);
  return (
    <ol class="conversation">
      {groupTurns(turns).map((group) => {
        const [turn] = group;
        if (!isMessage(turn)) return <ToolSteps key={turn.line} turns={group} highlighted={highlighted} />;
        const author = turn.kind === "prompt" ? promptAuthor : answerAuthor;
        return <Message key={turn.line} turn={turn} author={author} isHighlighted={turn === highlighted} />;
      })}
    </ol>
  );
}
