import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { token } from "../api/client";
import { forgetAccount, loadAccount, me } from "../state/account";
import { startPulse } from "../state/pulse";
import { route } from "../state/route";
import { useLoaded } from "../ui/hooks";
import { Pending } from "../ui/parts";
import { t } from "../words";
import { NewSession } from "./NewSession";
import { Session } from "./Session";
import { Settings } from "./Settings";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { Usage } from "./Usage";

export function App(): JSX.Element {
  return token.value ? <SignedIn key={token.value} /> : <SignIn />;
}

function SignedIn(): JSX.Element {
  const account = useLoaded(loadAccount);
  useEffect(() => forgetAccount, []);
  return me.value ? (
    <Shell />
  ) : (
    <main class="alone">
      <Pending {...account} />
    </main>
  );
}

function Shell(): JSX.Element {
  useEffect(startPulse, []);
  return (
    <div class="shell">
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        {t("skip-menu")}
      </button>
      <Sidebar />
      <CurrentPage />
    </div>
  );
}

function CurrentPage(): JSX.Element {
  const { page, session } = route.value;
  if (page === "settings") return <Settings />;
  if (page === "usage") return <Usage />;
  return session ? <Session key={session} name={session} /> : <NewSession />;
}
