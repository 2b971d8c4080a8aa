import { useEffect, useRef } from "preact/hooks";
import { fetchPageSession, tokenStorage, unauthorizedEvent } from "../api.ts";
import { TextWithCode, WhenLoaded } from "../components/messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { t } from "../i18n/locale.ts";
import { currentScope, useRoute } from "../router.ts";
import { AppLayout } from "./layout.tsx";
import { PreferenceButtons, usePreferences } from "./preferences.tsx";

function Login({ wasRefused, onSubmit }: { wasRefused: boolean; onSubmit(): void }) {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    // A header can hold only printable ASCII. Any other character would fail the request as if the daemon were down.
    tokenStorage.set(field.current?.value.trim().replace(/[^!-~]/g, "?") ?? "");
    onSubmit();
  };
  return (
    <form class="card login" onSubmit={submit}>
      <img src="/web/icon.svg" alt="" width="40" height="40" />
      <h1>{t.login.title}</h1>
      <label>
        {t.login.token}
        <input ref={field} type="password" autocomplete="current-password" required />
      </label>
      {wasRefused && (
        <p class="error-text" role="alert">
          {t.login.refused}
        </p>
      )}
      <button type="submit" class="primary">
        {t.login.submit}
      </button>
      <p class="muted">
        <TextWithCode text={t.login.hint} />
      </p>
    </form>
  );
}

export function App() {
  const [preferences, choose] = usePreferences();
  const route = useRoute();
  const place = currentScope();
  const session = useRequest(fetchPageSession, [place.repository, place.user]);
  useEffect(() => {
    addEventListener(unauthorizedEvent, session.reload);
    return () => removeEventListener(unauthorizedEvent, session.reload);
  }, []);
  const signOut = () => {
    // This removes the token and the user's unsaved drafts.
    sessionStorage.clear();
    session.reload();
  };

  const preferenceButtons = <PreferenceButtons preferences={preferences} choose={choose} />;
  if (session.error?.code === "UNAUTHORIZED")
    return (
      <main class="centred-page">
        <Login wasRefused={!session.isLoading && tokenStorage.get() !== null} onSubmit={session.reload} />
        <div class="row">{preferenceButtons}</div>
      </main>
    );
  if (!session.data)
    return (
      <main class="centred-page">
        <WhenLoaded request={session}>{() => null}</WhenLoaded>
      </main>
    );
  return (
    <AppLayout
      key={`${place.repository} ${place.user}`}
      {...route}
      session={session.data}
      preferenceButtons={preferenceButtons}
      signOut={signOut}
    />
  );
}
