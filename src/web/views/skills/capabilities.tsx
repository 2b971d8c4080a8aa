import { type Capability, isRisky } from "../../../skills/capabilities/names.ts";
import { Icon } from "../../parts/icon.tsx";
import { t, wordFor } from "../../words/words.ts";
import type { Skill } from "./overview.ts";

/** The most telling first. */
const standings = ["undeclared", "declared", "mentioned"] as const;

function Badge({ capability, standing }: { capability: Capability; standing: (typeof standings)[number] }) {
  const name = wordFor(t.skills.capabilities, capability);
  if (standing === "mentioned") return <span class="badge faint">{name}</span>;
  if (!isRisky(capability)) return <span class={standing === "undeclared" ? "badge warning" : "badge"}>{name}</span>;
  // The sign says it without colour too.
  return (
    <span class={`badge risky ${standing === "undeclared" ? "error" : "warning"}`} title={t.skills.risky}>
      <Icon name="warning" />
      {name}
      <span class="unseen"> ({t.skills.risky})</span>
    </span>
  );
}

export function Capabilities({ skill }: { skill: Skill }) {
  const present = standings.filter((standing) => skill[standing].length > 0);
  return (
    <span class="lines">
      {skill.warnings.map((warning) => (
        <span key={warning} class="meta">
          {warning}
        </span>
      ))}
      {present.length + skill.warnings.length === 0 && <span class="meta">{t.skills.noCapabilities}</span>}
      {present.map((standing) => (
        <span key={standing} class={`row ${standing}`}>
          <span class="meta">{t.skills.standings[standing]}</span>
          {skill[standing].map((capability) => (
            <Badge key={capability} capability={capability} standing={standing} />
          ))}
        </span>
      ))}
    </span>
  );
}
