import { useState } from "preact/hooks";
import { Icon } from "../components/icon.tsx";
import { type PageLanguage, setLanguage, t } from "../i18n/locale.ts";

export interface Preferences {
  readonly language: PageLanguage;
  readonly theme: "light" | "dark";
}

/** Applies the saved language and theme. If none is saved, the browser's preference is used. */
function applyPreferences(): Preferences {
  const language = (localStorage.getItem("ams.language") ?? navigator.language).startsWith("zh") ? "zh" : "en";
  const savedTheme = localStorage.getItem("ams.theme");
  const isDark = savedTheme ? savedTheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  setLanguage(language);
  if (savedTheme) document.documentElement.dataset.theme = savedTheme;
  return { language, theme: isDark ? "dark" : "light" };
}

export type SetPreference = <Name extends keyof Preferences>(name: Name, value: Preferences[Name]) => void;

export function usePreferences(): [Preferences, SetPreference] {
  const [preferences, setPreferences] = useState(applyPreferences);
  const setPreference: SetPreference = (name, value) => {
    localStorage.setItem(`ams.${name}`, value);
    setPreferences(applyPreferences());
  };
  return [preferences, setPreference];
}

export function PreferenceButtons({
  preferences: { theme, language },
  choose,
}: {
  preferences: Preferences;
  choose: SetPreference;
}) {
  return (
    <>
      <button
        type="button"
        class="subtle"
        aria-label={t.layout.theme[theme]}
        title={t.layout.theme[theme]}
        onClick={() => choose("theme", theme === "dark" ? "light" : "dark")}
      >
        <Icon name={theme} />
      </button>
      <button type="button" class="subtle" onClick={() => choose("language", language === "zh" ? "en" : "zh")}>
        {t.layout.otherLanguage}
      </button>
    </>
  );
}
