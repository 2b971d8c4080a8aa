import { useEffect } from "preact/hooks";
import { fetchSession, lockedOutEvent, token } from "../api.ts";
import { Loaded } from "../parts/states.tsx";
import { usePreferences } from "../preferences.ts";
import { currentPlace, useRoute } from "../route.ts";
import { useAnswer } from "../use-answer.ts";
import { Frame } from "./frame.tsx";
import { Login } from "./login.tsx";
import { Switches } from "./switches.tsx";

export function App() {
  const [preferences, choose] = usePreferences();
  const route = useRoute();
  const place = currentPlace();
  const session = useAnswer(fetchSession, [place.repository, place.user]);
  useEffect(() => {
    addEventListener(lockedOutEvent, session.reload);
    return () => removeEventListener(lockedOutEvent, session.reload);
  }, []);
  const signOut = () => {
    // The token, and the drafts that its user left.
    sessionStorage.clear();
    session.reload();
  };

  const switches = <Switches preferences={preferences} choose={choose} />;
  if (session.failure?.code === "UNAUTHORIZED")
    return (
      <main class="gate">
        <Login wasRefused={!session.isLoading && token.get() !== null} onToken={session.reload} />
        <div class="row">{switches}</div>
      </main>
    );
  if (!session.data)
    return (
      <main class="gate">
        <Loaded answer={session}>{() => null}</Loaded>
      </main>
    );
  return (
    <Frame
      key={`${place.repository} ${place.user}`}
      {...route}
      session={session.data}
      switches={switches}
      signOut={signOut}
    />
  );
}
