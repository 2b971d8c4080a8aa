import type { ComponentChildren } from "preact";
import type { ApiError } from "../api.ts";
import type { RequestState } from "../hooks/use-request.ts";
import { t } from "../i18n/locale.ts";
import { Icon, type IconName } from "./icon.tsx";

/** Shows a message, with the parts between backticks formatted as code. */
export function TextWithCode({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export function EmptyState(props: { icon: IconName; title: string; hint?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.hint && (
        <p>
          <TextWithCode text={props.hint} />
        </p>
      )}
      {props.children}
    </div>
  );
}

export function ErrorCallout({ error: { code, message, fix }, retry }: { error: ApiError; retry?: () => void }) {
  const titles: Record<string, string | undefined> = { ...t.common.errors, UNREACHABLE: t.common.unreachable };
  return (
    <div class="callout error" role="alert">
      <Icon name="warning" />
      <div>
        <strong>{titles[code] ?? t.common.failed}</strong>
        <p>
          <TextWithCode text={code === "UNREACHABLE" ? t.common.unreachableFix : `${message} ${fix}`} />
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

/** Renders `children` with a request's data, or else its error or a loading message. */
export function WhenLoaded<Data>({
  request,
  children,
}: {
  request: RequestState<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  if (request.error) return <ErrorCallout error={request.error} retry={request.reload} />;
  return request.data === undefined ? <p class="loading">{t.common.loading}</p> : children(request.data);
}
