import { shortHash } from "../../../platform/strings.ts";
import { callApi } from "../../api.ts";
import { Icon } from "../../components/icon.tsx";
import { EmptyState, TextWithCode, WhenLoaded } from "../../components/messages.tsx";
import { useAppContext } from "../../hooks/use-app-context.ts";
import { useRequest } from "../../hooks/use-request.ts";
import { formatDateTime, labelFor, t } from "../../i18n/locale.ts";
import { type ListedSkill, SkillCommand, type SkillsOverviewData, skillListKey } from "./shared.tsx";
import { SkillList } from "./skill-list.tsx";

function ReviewReasons({ skill: { staged, edited } }: { skill: ListedSkill }) {
  const labels = t.skills;
  const holds = staged?.holds ?? [];
  return (
    <>
      {staged && (
        <p>
          <TextWithCode text={labels.staged(shortHash(staged.hash))} />
        </p>
      )}
      {holds.length > 0 && <p>{labels.heldBecause(holds.map((hold) => labelFor(labels.holds, hold)))}</p>}
      {edited && !holds.includes("edited") && <p>{labels.editedHere}</p>}
    </>
  );
}

function PendingReviews({ skills }: { skills: readonly ListedSkill[] }) {
  const labels = t.skills;
  const waiting = skills.filter(({ staged, edited }) => staged || edited);
  return (
    <section class="card" aria-label={labels.waiting}>
      <h2>{waiting.length > 0 ? labels.waiting : labels.nothingWaits}</h2>
      {waiting.map((skill) => (
        <div
          key={skillListKey(skill)}
          class={`callout ${skill.staged?.holds.includes("gains_risk") ? "error" : "warning"}`}
        >
          <Icon name="warning" />
          <div class="stacked-lines">
            <strong>{skill.name}</strong>
            <ReviewReasons skill={skill} />
            <SkillCommand verb="diff" skill={skill} allSkills={skills} />
          </div>
        </div>
      ))}
    </section>
  );
}

const newsColors: Record<string, string> = { staged: "warning", edited: "warning", failed: "error", updated: "accent" };

function News({ news }: Pick<SkillsOverviewData, "news">) {
  const labels = t.skills;
  const newestFirst = [...news].sort((a, b) => b.at.localeCompare(a.at));
  return (
    <section class="card" aria-label={labels.news}>
      <h2>{labels.news}</h2>
      <ul class="entries">
        {newestFirst.map(({ kind, name, detail, at }) => (
          <li key={`${kind} ${name} ${at}`}>
            <p class="row">
              <strong>{name}</strong>
              <span class={`badge ${newsColors[kind] ?? ""}`}>{labelFor(labels.newsKinds, kind)}</span>
              <span class="meta">{formatDateTime(at)}</span>
            </p>
            <p class="muted">{detail}</p>
          </li>
        ))}
      </ul>
      <p class="meta">
        <TextWithCode text={labels.newsHint} />
      </p>
    </section>
  );
}

function Sources({ sources }: Pick<SkillsOverviewData, "sources">) {
  const labels = t.skills;
  return (
    <section class="card" aria-label={labels.sources}>
      <h2>{labels.sources}</h2>
      <ul class="entries">
        {sources.map(({ name, url, ref, layout, checked, installed }) => (
          <li key={name}>
            <p class="row">
              <strong>{name}</strong>
              {ref && <code>{ref}</code>}
              {layout && <span class="badge">{labels.layout(layout)}</span>}
            </p>
            <p class="path">{url}</p>
            <p class="meta">
              {labels.installed(installed.length)} ·{" "}
              {checked ? labels.checked(formatDateTime(checked)) : labels.neverChecked}
            </p>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Scopes({ scopes }: Pick<SkillsOverviewData, "scopes">) {
  const labels = t.skills;
  return (
    <section class="card" aria-label={labels.scopes}>
      <h2>{labels.scopes}</h2>
      <ul class="entries">
        {scopes.map(({ name, folders, in_project, index, skills, problem }) => (
          <li key={name}>
            <p class="row">
              <strong>{name}</strong>
              <span class={index ? "badge accent" : "badge"}>{index ? labels.indexed : labels.notIndexed}</span>
            </p>
            {folders.map((folder) => (
              <p key={folder} class="path">
                {folder}
              </p>
            ))}
            <p class="meta">
              {labels.count(skills)}
              {in_project && ` · ${labels.inProject}`}
            </p>
            {problem && <p class="error-text">{problem}</p>}
          </li>
        ))}
      </ul>
    </section>
  );
}

function UpdateSchedule({ last_round, every_hours }: Pick<SkillsOverviewData, "last_round" | "every_hours">) {
  const labels = t.skills;
  return (
    <p class="meta">
      {last_round ? labels.lastRound(formatDateTime(last_round)) : labels.noRound}{" "}
      <TextWithCode text={every_hours ? labels.every(every_hours) : labels.unscheduled} />
    </p>
  );
}

/** The overview is refreshed rarely, because each request reads every skill's folders. */
const refreshMs = 15_000;

function Sections() {
  const labels = t.skills;
  return (
    <WhenLoaded request={useRequest(() => callApi("skillsOverview", {}), null, refreshMs)}>
      {({ skills, news, sources, scopes, last_round, every_hours }) => (
        <>
          {skills.length + news.length > 0 && (
            <div class="two-columns">
              {skills.length > 0 && <PendingReviews skills={skills} />}
              {news.length > 0 && <News news={news} />}
            </div>
          )}
          {skills.length > 0 ? (
            <SkillList skills={skills} />
          ) : (
            <EmptyState icon="skills" title={labels.none} hint={labels.noneHint} />
          )}
          <div class="two-columns">
            <Sources sources={sources} />
            <Scopes scopes={scopes} />
          </div>
          <UpdateSchedule last_round={last_round} every_hours={every_hours} />
        </>
      )}
    </WhenLoaded>
  );
}

export function SkillsView() {
  const labels = t.skills;
  const isAdmin = useAppContext().role === "admin";
  return (
    <div class="column wide stack">
      <header class="heading">
        <h1>{t.views.skills}</h1>
        {isAdmin && <span class="meta">{labels.readOnly}</span>}
      </header>
      {isAdmin ? <Sections /> : <EmptyState icon="skills" title={labels.adminOnly} hint={labels.adminOnlyHint} />}
    </div>
  );
}
