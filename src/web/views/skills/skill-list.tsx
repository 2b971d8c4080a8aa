import { shortHash } from "../../../platform/strings.ts";
import { type Capability, isRisky } from "../../../skills/capabilities.ts";
import { isTrusted } from "../../../skills/states.ts";
import { Icon } from "../../components/icon.tsx";
import { formatDateTime, labelFor, t } from "../../i18n/locale.ts";
import { type ListedSkill, SkillCommand, skillListKey } from "./shared.tsx";

/** These are in order of how much they should concern the user. */
const capabilityGroups = ["undeclared", "declared", "mentioned"] as const;

function CapabilityBadge({ capability, group }: { capability: Capability; group: (typeof capabilityGroups)[number] }) {
  const name = labelFor(t.skills.capabilities, capability);
  if (group === "mentioned") return <span class="badge outlined">{name}</span>;
  if (!isRisky(capability)) return <span class={group === "undeclared" ? "badge warning" : "badge"}>{name}</span>;
  // The icon shows the risk to those who cannot see the colour.
  return (
    <span class={`badge risky ${group === "undeclared" ? "error" : "warning"}`} title={t.skills.risky}>
      <Icon name="warning" />
      {name}
      <span class="visually-hidden"> ({t.skills.risky})</span>
    </span>
  );
}

function CapabilityBadges({ skill }: { skill: ListedSkill }) {
  const present = capabilityGroups.filter((group) => skill[group].length > 0);
  return (
    <span class="stacked-lines">
      {skill.warnings.map((warning) => (
        <span key={warning} class="meta">
          {warning}
        </span>
      ))}
      {present.length + skill.warnings.length === 0 && <span class="meta">{t.skills.noCapabilities}</span>}
      {present.map((group) => (
        <span key={group} class={`row ${group}`}>
          <span class="meta">{t.skills.capabilityGroups[group]}</span>
          {skill[group].map((capability) => (
            <CapabilityBadge key={capability} capability={capability} group={group} />
          ))}
        </span>
      ))}
    </span>
  );
}

function Backups({ backups }: Pick<ListedSkill, "backups">) {
  const labels = t.skills;
  return (
    <section aria-label={labels.backups}>
      <h3>{labels.backups}</h3>
      <ul>
        {backups.map(({ hash, at, before, local }) => (
          <li key={`${hash} ${at}`} class="row">
            <code>{shortHash(hash)}</code>
            {labels.before(labelFor(labels.actions, before))}
            {local && <span class="badge">{labels.local}</span>}
            <span class="meta">{formatDateTime(at)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function ActionLog({ log }: Pick<ListedSkill, "log">) {
  const labels = t.skills;
  return (
    <section aria-label={labels.log}>
      <h3>{labels.log}</h3>
      <ol class="entries">
        {[...log].reverse().map(({ at, action, from, to, forced, by, relayed, agent, why }) => (
          <li key={`${at} ${action}`}>
            <p class="row">
              <strong>{labelFor(labels.actions, action)}</strong>
              {from && from !== to && (
                <span>{`${labelFor(labels.states, from)} → ${labelFor(labels.states, to)}`}</span>
              )}
              {forced && <span class="badge warning">{labels.forced}</span>}
              <span class="meta">{`${relayed ? labels.relayed(by, agent) : by} · ${formatDateTime(at)}`}</span>
            </p>
            <p class="muted">{why}</p>
          </li>
        ))}
      </ol>
    </section>
  );
}

function SkillDetails({ skill, allSkills }: { skill: ListedSkill; allSkills: readonly ListedSkill[] }) {
  const labels = t.skills;
  const { state, folders, commit, backups, log } = skill;
  return (
    <div class="skill-details">
      {state === "discovered" && (
        <div class="stacked-lines">
          <p>{labels.notAdopted}</p>
          <SkillCommand verb="adopt" skill={skill} allSkills={allSkills} />
        </div>
      )}
      <section aria-label={labels.folders}>
        <h3>{labels.folders}</h3>
        <ul class="path">
          {folders.map((folder) => (
            <li key={folder}>{folder}</li>
          ))}
        </ul>
        {commit && <p class="meta">{labels.commit(shortHash(commit))}</p>}
      </section>
      {backups.length > 0 && <Backups backups={backups} />}
      {log.length > 0 && <ActionLog log={log} />}
    </div>
  );
}

const skillFlags = ["staged", "edited", "patched"] as const;

function SkillHeading({ skill }: { skill: ListedSkill }) {
  const labels = t.skills;
  const { name, state, scope, project, source, hash } = skill;
  return (
    <span class="stacked-lines">
      <span class="row">
        <strong>{name}</strong>
        <span class={isTrusted(state) ? "badge accent" : "badge"}>{labelFor(labels.states, state)}</span>
        {skillFlags
          .filter((flag) => skill[flag])
          .map((flag) => (
            <span key={flag} class="badge warning">
              {labels.badges[flag]}
            </span>
          ))}
      </span>
      <span class="meta">
        {[scope, project, source ?? labels.noSource, hash && shortHash(hash)].filter(Boolean).join(" · ")}
      </span>
    </span>
  );
}

export function SkillList({ skills }: { skills: readonly ListedSkill[] }) {
  const labels = t.skills;
  return (
    <section class="card" aria-label={labels.all}>
      <header>
        <h2>{labels.all}</h2>
        <p class="meta">{labels.heuristic}</p>
      </header>
      <div>
        {skills.map((skill) => (
          <details key={skillListKey(skill)} class="skill">
            <summary data-nav-item>
              <Icon name="chevron" />
              <SkillHeading skill={skill} />
              <CapabilityBadges skill={skill} />
            </summary>
            <SkillDetails skill={skill} allSkills={skills} />
          </details>
        ))}
      </div>
    </section>
  );
}
