import { hasChinese } from "../../importing/sentences.ts";
import { groupBy } from "../../platform/collections.ts";
import { entitiesOf, keyOfEntity } from "../../text/entities.ts";
import type { Conclusion } from "./drafts.ts";
import type { Observation } from "./observations.ts";
import { groupRewordings, newsFor, sourcesOf } from "./recurrence.ts";
import { type Source, withoutHeadings } from "./sources.ts";

const [minSources, minNewSources, maxLines] = [3, 2, 6];

export function summaryOfEntity(name: string, project: string | undefined, summaries: readonly Source[]) {
  const key = keyOfEntity(name);
  return summaries.find(
    (one) => one.project === project && [one.title, one.entities[0] ?? ""].some((named) => keyOfEntity(named) === key),
  );
}

/** For each thing that several sources of a project name: what they say of it, failures first. */
export function summariseEntities(summaries: readonly Source[], observations: readonly Observation[]): Conclusion[] {
  const mentions = observations.flatMap((one) => entitiesOf("", one.text).map((name) => ({ ...one, name })));
  const byEntity = groupBy(mentions, ({ name, source }) => `${source.project} ${keyOfEntity(name)}`);
  return [...byEntity.values()]
    .flatMap((said): Conclusion[] => {
      const [first, sources] = [said[0], sourcesOf(said)];
      if (!first || sources.length < minSources) return [];
      const { name } = first;
      const { project } = first.source;
      const replaces = summaryOfEntity(name, project, summaries);
      if (replaces && sourcesOf(newsFor(replaces, said)).length < minNewSources) return [];
      const lines = groupRewordings(
        said.toSorted((a, b) => Number(b.role === "failure") - Number(a.role === "failure")),
      )
        .flatMap(([one]) => (one ? lineOf(one) : []))
        .slice(0, maxLines);
      // One statement that recurs is for `distill`.
      if (lines.length < 2) return [];
      // A person or a model may have written the earlier one's prose, which no rule can do again.
      const prose = withoutHeadings(replaces?.text ?? "").replace(/^- .*\n?/gm, "");
      const text = `${prose.trim()}\n\n${lines.join("\n")}`.trim();
      const reason = `${sources.length} sources speak of ${name}.`;
      return [{ text, title: name, type: "entity_summary", project, sources, reason, entities: [name], replaces }];
    })
    .sort((a, b) => b.sources.length - a.sources.length);
}

function lineOf({ role, text }: Observation): string {
  return `- ${role === "failure" ? (hasChinese(text) ? "失败：" : "Failed: ") : ""}${text}`;
}
