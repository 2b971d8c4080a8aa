import { formatMoment } from "../../words/format.ts";
import { t, wordFor } from "../../words/words.ts";
import { Command } from "./command.tsx";
import { type Skill, shortHash } from "./overview.ts";

function Backups({ backups }: Pick<Skill, "backups">) {
  const words = t.skills;
  return (
    <section aria-label={words.backups}>
      <h3>{words.backups}</h3>
      <ul>
        {backups.map(({ hash, at, before, local }) => (
          <li key={`${hash} ${at}`} class="row">
            <code>{shortHash(hash)}</code>
            {words.before(wordFor(words.actions, before))}
            {local && <span class="badge">{words.local}</span>}
            <span class="meta">{formatMoment(at)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Log({ log }: Pick<Skill, "log">) {
  const words = t.skills;
  return (
    <section aria-label={words.log}>
      <h3>{words.log}</h3>
      <ol class="entries">
        {[...log].reverse().map(({ at, action, from, to, forced, by, relayed, agent, why }) => (
          <li key={`${at} ${action}`}>
            <p class="row">
              <strong>{wordFor(words.actions, action)}</strong>
              {from && from !== to && <span>{`${wordFor(words.states, from)} → ${wordFor(words.states, to)}`}</span>}
              {forced && <span class="badge warning">{words.forced}</span>}
              <span class="meta">{`${relayed ? words.relayed(by, agent) : by} · ${formatMoment(at)}`}</span>
            </p>
            <p class="muted">{why}</p>
          </li>
        ))}
      </ol>
    </section>
  );
}

/** What opening a skill shows. */
export function Particulars({ skill, among }: { skill: Skill; among: readonly Skill[] }) {
  const words = t.skills;
  const { state, folders, commit, backups, log } = skill;
  return (
    <div class="particulars">
      {state === "discovered" && (
        <div class="lines">
          <p>{words.notAdopted}</p>
          <Command verb="adopt" skill={skill} among={among} />
        </div>
      )}
      <section aria-label={words.folders}>
        <h3>{words.folders}</h3>
        <ul class="path">
          {folders.map((folder) => (
            <li key={folder}>{folder}</li>
          ))}
        </ul>
        {commit && <p class="meta">{words.commit(shortHash(commit))}</p>}
      </section>
      {backups.length > 0 && <Backups backups={backups} />}
      {log.length > 0 && <Log log={log} />}
    </div>
  );
}
