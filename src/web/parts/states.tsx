import type { ComponentChildren } from "preact";
import type { Failure } from "../api.ts";
import type { Answer } from "../use-answer.ts";
import { t } from "../words/words.ts";
import { Icon, type IconName } from "./icon.tsx";

/** A message in which commands stand between backticks. */
export function Sentence({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export function Empty(props: { icon: IconName; title: string; hint?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.hint && (
        <p>
          <Sentence text={props.hint} />
        </p>
      )}
      {props.children}
    </div>
  );
}

export function Trouble({ failure: { code, message, fix }, retry }: { failure: Failure; retry?: () => void }) {
  const titles: Record<string, string | undefined> = { ...t.common.failures, UNREACHABLE: t.common.unreachable };
  return (
    <div class="callout error" role="alert">
      <Icon name="warning" />
      <div>
        <strong>{titles[code] ?? t.common.failed}</strong>
        <p>
          <Sentence text={code === "UNREACHABLE" ? t.common.unreachableFix : `${message} ${fix}`} />
        </p>
      </div>
      {retry && (
        <button type="button" onClick={retry}>
          {t.common.retry}
        </button>
      )}
    </div>
  );
}

export function Loaded<Data>({
  answer,
  children,
}: {
  answer: Answer<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  if (answer.failure) return <Trouble failure={answer.failure} retry={answer.reload} />;
  return answer.data === undefined ? <p class="loading">{t.common.loading}</p> : children(answer.data);
}
