import type { OutputOf } from "../api.ts";
import { t } from "../i18n/locale.ts";

const tagOfChange = { same: "span", added: "ins", removed: "del" } as const;

export function Diff({ hunks }: Pick<OutputOf<"diff">, "hunks">) {
  if (hunks.length === 0) return <p class="muted">{t.notes.noChange}</p>;
  return (
    <div class="diff">
      {hunks.map(({ line, lines }) => (
        <div key={line}>
          {lines.map(({ change, text }) => {
            const Tag = tagOfChange[change];
            return <Tag>{text}</Tag>;
          })}
        </div>
      ))}
    </div>
  );
}
