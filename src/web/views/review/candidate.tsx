import type { Ref } from "preact";
import { callApi } from "../../api.ts";
import { Diff } from "../../components/diff.tsx";
import { WhenLoaded } from "../../components/messages.tsx";
import { useRequest } from "../../hooks/use-request.ts";
import { formatDay, formatPercent, labelFor, t } from "../../i18n/locale.ts";
import { itemHref } from "../../router.ts";
import type { ListedCandidate } from "./use-queue.ts";

const badgeColors = { low: "", medium: "", high: "error", duplicate: "warning", may_conflict: "error", related: "" };

interface Props {
  candidate: ListedCandidate;
  /** The text in the editor, or undefined if the candidate is not being edited. */
  draft: string | undefined;
  editor: Ref<HTMLTextAreaElement>;
  onDraft(text: string): void;
  onSave(content: string): void;
  onCancel(): void;
  /** This is omitted for a user who may not decide. */
  onSupersede?(position: number): void;
}

function Editor({ draft = "", editor, onDraft, onSave, onCancel }: Props) {
  const save = () => draft.trim() && onSave(draft);
  const onKeyDown = ({ key, ctrlKey, metaKey, isComposing }: KeyboardEvent) => {
    if (key === "Escape" && !isComposing) onCancel();
    if (key === "Enter" && (ctrlKey || metaKey) && !isComposing) save();
  };
  return (
    <>
      <textarea
        ref={editor}
        aria-label={t.review.text}
        rows={4}
        value={draft}
        onInput={({ currentTarget }) => onDraft(currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <p class="row">
        <button type="button" class="primary" disabled={!draft.trim()} onClick={save}>
          {t.review.save}
          <kbd>Ctrl ↵</kbd>
        </button>
        <button type="button" onClick={onCancel}>
          {t.common.cancel}
          <kbd>Esc</kbd>
        </button>
      </p>
    </>
  );
}

function ChangePreview({
  candidate: { id, hash, moves, target_path },
  content,
}: {
  candidate: ListedCandidate;
  content?: string;
}) {
  const request = useRequest(() => callApi("preview", { id, content }), [hash, content]);
  if (moves) return <p>{t.review.moves(moves.from, target_path)}</p>;
  return (
    <WhenLoaded request={request}>
      {({ changes }) =>
        changes.map(({ path, is_new, hunks }) => (
          <div key={path} class="change">
            <p class="row meta">
              <span class="path">{path}</span>
              {is_new && <span class="badge accent">{t.review.newFile}</span>}
            </p>
            <Diff hunks={hunks} />
          </div>
        ))
      }
    </WhenLoaded>
  );
}

function SimilarItems({ candidate: { similar, moves }, onSupersede }: Pick<Props, "candidate" | "onSupersede">) {
  if (similar.length === 0) return <p class="muted">{t.review.noSimilar}</p>;
  return (
    <ul class="similar">
      {similar.map((item, position) => (
        <li key={item.id} class="card">
          <p class="row meta">
            <span class={`badge ${badgeColors[item.relation]}`}>{t.review.relations[item.relation]}</span>
            <a class="path" href={itemHref(item)}>
              {item.path}
            </a>
          </p>
          <p>{item.snippet}</p>
          {onSupersede && !moves && (
            <button type="button" onClick={() => onSupersede(position)}>
              {t.review.supersede}
              <kbd>{position + 1}</kbd>
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

/** This replaces a candidate that left the queue while it was on screen. */
export function NoLongerWaiting({ draft }: Pick<Props, "draft">) {
  return (
    <div>
      <p class="callout warning">{t.review.gone}</p>
      {draft !== undefined && <textarea aria-label={t.review.text} readOnly value={draft} />}
    </div>
  );
}

export function CandidateDetail(props: Props) {
  const { candidate, draft, onSupersede } = props;
  const labels = t.review;
  const { title, content, type, risk, confidence, agent, created, project, pinned, details } = candidate;
  const isEditing = draft !== undefined;
  const facts = [
    [labels.reason, candidate.reason],
    [labels.impact, candidate.impact],
    [labels.supersedes, candidate.supersedes],
    [labels.expires, details?.expires_at && formatDay(details.expires_at)],
    [labels.advice, `${labels.decisions[candidate.recommended_decision]} · ${candidate.recommendation_reason}`],
  ];
  return (
    <article class="candidate">
      <div class="card">
        <p class="row meta">
          {type && <span class="badge">{labelFor(t.types, type)}</span>}
          <span class={`badge ${badgeColors[risk]}`}>{labels.risks[risk]}</span>
          <span class="badge">{labels.confidence(formatPercent(confidence))}</span>
          {!project && <span class="badge accent">{labels.everyProject}</span>}
          {pinned && <span class="badge accent">{t.badges.pinned}</span>}
          {agent && <span>{agent}</span>}
          <time dateTime={created}>{formatDay(created)}</time>
        </p>
        {title && <h2>{title}</h2>}
        {/* Agents get this text verbatim, so the reviewer sees it verbatim too, and not as rendered Markdown. */}
        {isEditing ? <Editor {...props} /> : <div class="prose verbatim">{content}</div>}
        <dl class="candidate-facts">
          {facts.map(
            ([name, value]) =>
              value && (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ),
          )}
        </dl>
      </div>
      <div class="two-columns">
        <section aria-label={labels.change}>
          <h2 class="section-label">{labels.change}</h2>
          <ChangePreview candidate={candidate} content={draft?.trim() || undefined} />
        </section>
        <section aria-label={labels.similar}>
          <h2 class="section-label">{labels.similar}</h2>
          <SimilarItems candidate={candidate} onSupersede={isEditing ? undefined : onSupersede} />
        </section>
      </div>
    </article>
  );
}
