import { useContext } from "preact/hooks";
import { call } from "../../api.ts";
import { Empty, Loaded } from "../../parts/states.tsx";
import { Shell } from "../../shell/context.ts";
import { useAnswer } from "../../use-answer.ts";
import { t } from "../../words/words.ts";
import { News } from "./news.tsx";
import { Roster } from "./roster.tsx";
import { Rounds, Scopes, Sources } from "./set-up.tsx";
import { Waiting } from "./waiting.tsx";

/** Each look reads every skill's folders. */
const refreshMs = 15_000;

function Sections() {
  const words = t.skills;
  return (
    <Loaded answer={useAnswer(() => call("skillsOverview", {}), null, refreshMs)}>
      {({ skills, news, sources, scopes, last_round, every_hours }) => (
        <>
          {skills.length + news.length > 0 && (
            <div class="pair">
              {skills.length > 0 && <Waiting skills={skills} />}
              {news.length > 0 && <News news={news} />}
            </div>
          )}
          {skills.length > 0 ? (
            <Roster skills={skills} />
          ) : (
            <Empty icon="skills" title={words.none} hint={words.noneHint} />
          )}
          <div class="pair">
            <Sources sources={sources} />
            <Scopes scopes={scopes} />
          </div>
          <Rounds last_round={last_round} every_hours={every_hours} />
        </>
      )}
    </Loaded>
  );
}

export function Skills() {
  const words = t.skills;
  const isAdmin = useContext(Shell).role === "admin";
  return (
    <div class="column wide stack">
      <header class="heading">
        <h1>{t.views.skills}</h1>
        {isAdmin && <span class="meta">{words.readOnly}</span>}
      </header>
      {isAdmin ? <Sections /> : <Empty icon="skills" title={words.adminOnly} hint={words.adminOnlyHint} />}
    </div>
  );
}
